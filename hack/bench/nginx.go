package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/shortlink-operator/shortlink/hack/local"
)

const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 1024; }
http {
  access_log off;
  keepalive_requests 1000000000;
  map_hash_max_size 524288;
  map_hash_bucket_size 128;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  map $uri $target {
%s  }
  server {
    listen %s;
    if ($target) { return 302 $target; }
    return 404;
  }
}
`

// clusterWithNginx returns a cluster and an nginx with the same links. stop ends nginx and the cluster's programs.
func (b *bench) clusterWithNginx(ctx context.Context, size int) (c *cluster, nginx server, stop func(), err error) {
	if c, err = b.cluster(ctx, size); err != nil {
		return nil, server{}, nil, err
	}
	nginx, stopNginx, err := b.runNginx(ctx, c.entries)
	return c, nginx, func() { stopNginx(); c.stopAll() }, err
}

// runNginx starts an nginx on serverCore that redirects the entries from a map. It runs until stop is called.
func (b *bench) runNginx(ctx context.Context, entries []entry) (s server, stop func(), err error) {
	if s.address, err = local.FreeAddress(); err != nil {
		return server{}, nil, err
	}
	var table strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&table, "    /%s %q;\n", e.code, e.target)
	}
	config := filepath.Join(b.dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, &table, s.address), 0o600); err != nil {
		return server{}, nil, err
	}
	command := append(onCore(serverCore), "nginx", "-p", b.dir, "-c", config, "-e", "stderr")
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return server{}, nil, err
	}
	s.pid, stop = cmd.Process.Pid, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	if err := until(ctx, "nginx redirects", func() (bool, error) { return s.check(ctx, entries) == nil, nil }); err != nil {
		stop()
		return server{}, nil, err
	}
	return s, stop, nil
}
