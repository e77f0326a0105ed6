-- Runs one step of SCAN on the server that owns KEYS[1], from the cursor ARGV[1], with the pattern ARGV[2] and the
-- count ARGV[3]. Returns the next cursor, followed by the keys. If SCAN fails, returns -1 and the error.
local result = redis.pcall('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
if result.err then return { -1, result.err } end
table.insert(result[2], 1, result[1])
return result[2]
