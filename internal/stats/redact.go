package stats

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// redactingConnector replaces the errors of connecting to PostgreSQL with ones that quote nothing from the
// DSN. pgx and the server leave out the password, but they name the user, host, database and settings, and
// one wrong or unescaped character moves the password into any of those.
type redactingConnector struct{ driver.Connector }

func (c redactingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to PostgreSQL: %w", cmp.Or(ctx.Err(), redact(err)))
	}
	return conn, nil
}

// refusals explains the SQLSTATE codes with which a server commonly refuses a connection.
var refusals = map[string]string{
	"28000": "the server does not admit this user from this address",
	"28P01": "the user or the password is wrong",
	"3D000": "the database does not exist",
	"42501": "the user may not connect to this database",
	"42704": "the DSN has a setting that the server does not know",
	"53300": "the server has too many connections",
	"57P03": "the server is starting or stopping",
}

func redact(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Errorf("%s (SQLSTATE %s)", cmp.Or(refusals[refusal.Code], "the server refused: see its log"), refusal.Code)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	switch {
	case errors.As(err, new(*net.DNSError)):
		return errors.New("the host's name cannot be resolved")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the server's certificate is not valid: check the host and sslrootcert")
	case errors.Is(err, context.DeadlineExceeded):
		return context.DeadlineExceeded
	}
	return errors.New("the connection was not established: check the host, the port and sslmode")
}
