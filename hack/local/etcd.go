package local

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

// EtcdSnapshot is the path of a copy of etcd's data folder. Stop removes it.
type EtcdSnapshot string

// SnapshotEtcd copies etcd's data while it runs. The database comes from etcd's own snapshot call. Without
// etcdutl, etcd cannot start from that alone, so the raft log is copied too. The log is copied last, so that
// it reaches at least as far as the database.
func (cp *ControlPlane) SnapshotEtcd(ctx context.Context) (EtcdSnapshot, error) {
	dir, err := os.MkdirTemp(cp.scratch, "etcd-snapshot-")
	if err != nil {
		return "", fmt.Errorf("create a folder for a snapshot of etcd: %w", err)
	}
	copyFolder := func(name string) error {
		return os.CopyFS(filepath.Join(dir, "member", name), os.DirFS(filepath.Join(cp.env.ControlPlane.Etcd.DataDir, "member", name)))
	}
	if err := errors.Join(copyFolder("snap"), cp.saveEtcdDatabase(ctx, filepath.Join(dir, "member", "snap", "db")), copyFolder("wal")); err != nil {
		return "", fmt.Errorf("take a snapshot of etcd: %w", err)
	}
	return EtcdSnapshot(dir), nil
}

func (cp *ControlPlane) saveEtcdDatabase(ctx context.Context, path string) error {
	replies, err := callEtcd(ctx, cp.EtcdURL()+"/v3/maintenance/snapshot", struct{}{})
	if err != nil {
		return err
	}
	var database []byte
	for _, reply := range replies {
		database = append(database, reply.Result.Blob...)
	}
	end := max(0, len(database)-sha256.Size)
	if sum := sha256.Sum256(database[:end]); !bytes.Equal(sum[:], database[end:]) {
		return errors.New("the database does not end with its checksum")
	}
	return os.WriteFile(path, database[:end], 0o600)
}

// RestoreEtcd restarts etcd with the data of a snapshot, and returns the revision that it is back at. Stop
// the API server first.
func (cp *ControlPlane) RestoreEtcd(ctx context.Context, snapshot EtcdSnapshot) (revision int, err error) {
	etcd := cp.env.ControlPlane.Etcd
	if err := etcd.Stop(); err != nil {
		return 0, fmt.Errorf("stop etcd: %w", err)
	}
	if err := errors.Join(os.RemoveAll(etcd.DataDir), os.CopyFS(etcd.DataDir, os.DirFS(string(snapshot)))); err != nil {
		return 0, fmt.Errorf("replace etcd's data: %w", err)
	}
	if err := etcd.Start(); err != nil {
		return 0, fmt.Errorf("restart etcd: %w; its log ends:\n%s", err, tail(cp.log.Name()))
	}
	return cp.EtcdRevision(ctx)
}

// unusedKey is a key of etcd that the API server does not read.
const unusedKey = "/unused"

// EtcdRevision returns etcd's current revision.
func (cp *ControlPlane) EtcdRevision(ctx context.Context) (int, error) {
	return cp.callEtcdKV(ctx, "range", unusedKey, nil)
}

// PutInEtcd writes a key behind the API server's back, and returns the revision of that write.
func (cp *ControlPlane) PutInEtcd(ctx context.Context, key string, value []byte) (int, error) {
	return cp.callEtcdKV(ctx, "put", key, value)
}

// AdvanceEtcd raises etcd's revision to at least the given one, as the other writes of a busy cluster would.
func (cp *ControlPlane) AdvanceEtcd(ctx context.Context, revision int) error {
	current, err := cp.EtcdRevision(ctx)
	for err == nil && current < revision {
		current, err = cp.PutInEtcd(ctx, unusedKey, nil)
	}
	return err
}

func (cp *ControlPlane) callEtcdKV(ctx context.Context, method, key string, value []byte) (revision int, err error) {
	replies, err := callEtcd(ctx, cp.EtcdURL()+"/v3/kv/"+method, struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value,omitempty"`
	}{[]byte(key), value})
	if err != nil {
		return 0, fmt.Errorf("%s %s in etcd: %w", method, key, err)
	}
	return replies[0].Header.Revision, nil
}

// etcdReply holds the fields that are needed here from the replies of etcd's JSON API.
type etcdReply struct {
	Header struct {
		Revision int `json:"revision,string"`
	} `json:"header"`
	Result struct {
		Blob []byte `json:"blob"`
	} `json:"result"`
}

// callEtcd returns one reply, or several for a call that streams.
func callEtcd[T any](ctx context.Context, url string, arguments T) (replies []etcdReply, err error) {
	body, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("etcd answered %s: %s", response.Status, reason)
	}
	for decoder := json.NewDecoder(response.Body); len(replies) == 0 || decoder.More(); {
		var reply etcdReply
		if err := decoder.Decode(&reply); err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}
