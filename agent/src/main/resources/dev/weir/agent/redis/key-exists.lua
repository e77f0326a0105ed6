-- Returns 1 if KEYS[1] exists, and otherwise 0. PTTL needs no ACL permission that the limits do not.
return { redis.call('PTTL', KEYS[1]) == -2 and 0 or 1 }
