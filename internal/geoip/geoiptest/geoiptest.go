// Package geoiptest makes files in MaxMind's format for tests, with MaxMind's own writer.
package geoiptest

import (
	"bytes"
	"net"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// Layout returns the record that one kind of database has for a country.
type Layout func(code mmdbtype.String) mmdbtype.Map

// MaxMind is the layout of MaxMind's and DB-IP's country databases.
func MaxMind(code mmdbtype.String) mmdbtype.Map {
	return mmdbtype.Map{"country": mmdbtype.Map{"iso_code": code}}
}

// File returns a database that gives each network, in CIDR form, its country. The networks must not overlap.
// File panics if one is malformed.
func File(options mmdbwriter.Options, layout Layout, countries map[string]string) []byte {
	options.IncludeReservedNetworks = true
	tree, err := mmdbwriter.New(options)
	must(err)
	for cidr, code := range countries {
		_, network, err := net.ParseCIDR(cidr)
		must(err)
		must(tree.Insert(network, layout(mmdbtype.String(code))))
	}
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	must(err)
	return file.Bytes()
}

// Countries returns a File with MaxMind's layout.
func Countries(countries map[string]string) []byte {
	return File(mmdbwriter.Options{DatabaseType: "Test-Country"}, MaxMind, countries)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
