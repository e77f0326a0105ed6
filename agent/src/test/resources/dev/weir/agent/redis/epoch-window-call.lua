-- Decides one call on the only limit of KEYS[1] as Weir 0.1.0 does for a fixed window of ARGV[1] calls in ARGV[2]
-- microseconds. Returns 1 if it is admitted, and otherwise 0.
local FORMAT = '<ddddddI4I6I3I3'
local maxCount, periodMicros = tonumber(ARGV[1]), tonumber(ARGV[2])
local record = redis.call('HGET', KEYS[1], 'only') or struct.pack(FORMAT, periodMicros, nowMicros, 0, 0, 0, 0, 0, 0, 0, 0)
local _, updatedMicros, offsetMicros, banEndMicros, count, slot2, expirySeconds = struct.unpack(FORMAT, record)
local timeMicros = math.max(nowMicros + offsetMicros, updatedMicros)
if timeMicros >= updatedMicros - math.fmod(updatedMicros, periodMicros) + periodMicros then count = 0 end
if count < maxCount then
  redis.call('HSET', KEYS[1], 'only', struct.pack(FORMAT, periodMicros, timeMicros, offsetMicros, banEndMicros,
    count + 1, slot2, expirySeconds, 0, 0, 0) .. string.sub(record, 65))
end
return { count < maxCount and 1 or 0 }
