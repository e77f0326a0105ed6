-- Stores ARGV[1], unless it is empty, as the text by which the bans command shows KEYS[1]. Returns the stored text.
-- It never fails and creates no key, so that a key of another type or a full server is no outage.
local LABEL_FIELD = '#label'
if ARGV[1] ~= '' and redis.call('PTTL', KEYS[1]) > 0 then redis.pcall('HSET', KEYS[1], LABEL_FIELD, ARGV[1]) end
local label = redis.pcall('HGET', KEYS[1], LABEL_FIELD)
return { type(label) == 'string' and label or '' }
