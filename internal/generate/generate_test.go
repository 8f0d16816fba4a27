package generate

import (
	"context"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/testkit"
)

func TestRadixVectorsHoldBothWays(t *testing.T) {
	for _, c := range []struct {
		number int64
		radix  int
		code   string
	}{
		{0, 62, "0"},
		{1, 62, "1"},
		{10, 62, "a"},
		{61, 62, "Z"},
		{62, 62, "10"},
		{9999, 62, "2Bh"},
		{123456, 62, "w7e"},
		{123457, 62, "w7f"},
		{56800235582, 62, "ZZZZZY"},
		{56800235583, 62, "ZZZZZZ"},
		{56800235584, 62, "1000000"},
		{9223372036854775807, 62, "aZl8N0y58M7"},
		{255, 2, "11111111"},
		{255, 16, "ff"},
		{123456, 36, "2n9c"},
		{123456, 10, "123456"},
	} {
		alphabet := Base62[:c.radix]
		number, err := alphabet.Decode(c.code)
		if code := alphabet.Encode(c.number); code != c.code || number != c.number || err != nil {
			t.Errorf("%+v: encoded %q, decoded %d, %v", c, code, number, err)
		}
	}
	for _, code := range []string{"", "a-b", "aZl8N0y58M8"} {
		if n, err := Base62.Decode(code); err == nil {
			t.Errorf("Decode(%q) = %d, want an error", code, n)
		}
	}
}

func TestHashVectors(t *testing.T) {
	for _, c := range []struct{ target, md5, keyed, crc32 string }{
		{"http://hi.baidu.com/cubeking/", "vybm3g nnw5d1 vsxnlh teyxgl", "MrUnye 3qQr6f nAFFBr u26byq", "evgzh"},
		{"http://zoeey.com/", "klume1 zkqsqt ik2yml wu5xjr", "3IJZbm I3uI3i Ifi2Mz InaI3u", "ws2FM"},
		{"https://example.com/", "1wtzcm 5byt0z sn4ar5 rrgu3e", "2qMZzm yQBBba 2iaYF3 Qvyqum", "gLlHu1"},
		{"https://example.com/a?b=c&d=e#f", "2ws1x5 pcpkow sm0pq0 ww24gv", "E7ZJjm V3UrUz EfaIz2 RR7B3y", "4wKkM2"},
		{"https://example.com/路径", "wipme2 tmyowa pzuqky hgfbl3", "jqaUby 2auAnq yIniye rEVzUr", "uu2aP"},
	} {
		md5, keyed := strings.Join(MD5(c.target), " "), strings.Join(KeyedMD5("Leejor", c.target), " ")
		if crc32 := CRC32(c.target); md5 != c.md5 || keyed != c.keyed || crc32 != c.crc32 {
			t.Errorf("%+v: got %s, %s, %s", c, md5, keyed, crc32)
		}
	}
}

func TestShuffleIsAPermutation(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		radix := rapid.IntRange(2, 62).Draw(t, "radix")
		length := rapid.IntRange(1, int(math.Log(1000)/math.Log(float64(radix)))).Draw(t, "length")
		key := rapid.SliceOfN(rapid.Byte(), 1, 32).Draw(t, "key")
		alphabet, size := Base62[:radix], int64(math.Pow(float64(radix), float64(length)))

		seen := map[string]bool{}
		for n := range size + 2 {
			code, want := alphabet.Shuffle(n, length, key, "default"), length
			if n >= size {
				want++ // once all codes of one length are used, they get longer
			}
			if _, err := alphabet.Decode(code); err != nil || len(code) != want || seen[code] {
				t.Fatalf("number %d gave %q: seen %v, %v", n, code, seen[code], err)
			}
			seen[code] = true
		}
	})
}

func TestShuffleHidesNeighbours(t *testing.T) {
	shuffle := func(n int64, key, domain string) string { return Base62.Shuffle(n, 6, []byte(key), domain) }
	alike := 0
	for n := range int64(1000) {
		a := shuffle(n, "k", "d")
		for _, b := range []string{shuffle(n+1, "k", "d"), shuffle(n, "other", "d"), shuffle(n, "k", "other")} {
			for i := range a {
				if a[i] == b[i] {
					alike++
				}
			}
		}
	}
	if byChance := 1000 * 3 * 6 / 62; alike > byChance*3/2 {
		t.Errorf("%d characters were alike, and chance gives about %d", alike, byChance)
	}
	if code := Base62[:2].Shuffle(v1.MaxNumber, 32, []byte("k"), "d"); len(code) != 53 {
		t.Errorf("the last number in binary gave %q", code)
	}
}

type counting struct{ next int64 }

func (c *counting) Number(context.Context, string) (int64, error) { c.next++; return c.next - 1, nil }
func (c *counting) Key(context.Context) ([]byte, error)           { return []byte("k"), nil }

func candidates(t *testing.T, codes v1.CodeGeneration, n int) (all []string) {
	t.Helper()
	generator := New("d", codes, v1.MatchExact, "https://example.com/\n", &counting{})
	for range n {
		candidate, err := generator.Next(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, candidate.Code)
	}
	return all
}

func TestAHashStrategyGoesOnAsShuffled(t *testing.T) {
	got := strings.Join(candidates(t, v1.CodeGeneration{Strategy: v1.StrategyCRC32, Length: 6}, 2), " ")
	if want := "gLlHu1 " + Base62.Shuffle(0, 6, []byte("k"), "d"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRandomCodesGrowWhenTheyCollide(t *testing.T) {
	for i, code := range candidates(t, v1.CodeGeneration{Strategy: v1.StrategyRandom, Length: 2}, 9) {
		if len(code) != 2+i/4 || strings.Trim(code, string(Unambiguous)) != "" {
			t.Errorf("candidate %d is %q", i, code)
		}
	}
}
