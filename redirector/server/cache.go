package server

import "sync"

// cacheEntries is how many QR codes, and how many links' statistics, are kept.
const cacheEntries = 256

// cache is a bounded map that evicts an arbitrary entry when it is full. The zero value is ready to use.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, found := c.entries[key]
	return value, found
}

func (c *cache[K, V]) put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	delete(c.entries, key)
	for other := range c.entries {
		if len(c.entries) < cacheEntries {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = value
}
