// Command image packs a static Linux build of shortlink into a container image, and writes it to an
// archive or pushes it. It needs no container daemon and pulls no base image.
//
// It is a module of its own, to keep the registry client out of the product's dependencies.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("image", flag.ContinueOnError)
	reference := flags.String("name", "", "the image's name and tag")
	version := flags.String("version", "", "the version, for the image's labels")
	archive := flags.String("output", "", "the archive to write")
	push := flags.Bool("push", false, "push to the registry, with the credentials of `docker login` or `podman login`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *push == (*archive != "") || flags.NArg() == 0 {
		return errors.New("give either -output FILE or -push, and then one program for each architecture")
	}
	tag, err := name.NewTag(*reference)
	if err != nil {
		return fmt.Errorf("%q cannot name an image: %w: write it as registry.example.com/team/shortlink:v1", *reference, err)
	}
	var images []v1.Image
	for _, program := range flags.Args() {
		image, err := assemble(program, *version)
		if err != nil {
			return err
		}
		images = append(images, image)
	}
	if *push {
		return publish(ctx, tag, images, out)
	}
	if len(images) > 1 {
		return fmt.Errorf("%s can hold one architecture, not %d: choose one, or push them", *archive, len(images))
	}
	if err := tarball.WriteToFile(*archive, tag, images[0]); err != nil {
		return fmt.Errorf("write %s: %w", *archive, err)
	}
	fmt.Fprintf(out, "Wrote %s to %s\n", tag, *archive)
	return nil
}

// publish pushes a multi-platform index, even for one image. A node with another architecture then
// fails to pull the image, which is clearer than failing to run the program.
func publish(ctx context.Context, tag name.Tag, images []v1.Image, out io.Writer) error {
	index, err := indexOf(images)
	if err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return fmt.Errorf("compute the digest of %s: %w", tag, err)
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("push %s: %w: check the name, and that you are logged in to %s", tag, err, tag.RegistryStr())
	}
	fmt.Fprintf(out, "Pushed %s@%s\n", tag, digest)
	return nil
}
