-- Lifts the ban of each record in KEYS[1] that has one. Such a record is deleted, or the next call would be banned
-- again, unless it counts a month. The other records are unchanged. See saveState in limit.lua for the layout.
local MIN_MONTH_MICROS = 28 * 86400 * 1000000
local fields, isDeleted = redis.call('HGETALL', KEYS[1]), {}
-- Redis checks maxmemory only at a script's first write, and HDEL is always allowed.
redis.call('HDEL', KEYS[1], '')
for index = 1, #fields, 2 do
  local field, record = fields[index], fields[index + 1]
  if field == 'only' or string.find(field, '^%d+$') then
    local periodMicros, timeMicros, clockOffsetMicros, banEndMicros, offset = struct.unpack('<dddd', record)
    if banEndMicros > math.max(timeMicros, nowMicros + clockOffsetMicros) then
      isDeleted[field] = periodMicros < MIN_MONTH_MICROS
      redis.call('HSET', KEYS[1], field,
        struct.pack('<dddd', periodMicros, timeMicros, clockOffsetMicros, 0) .. string.sub(record, offset))
    end
  end
end
-- A record's other fields are its sliding log's entries and its unconfirmed permits.
for index = 1, #fields, 2 do
  local field = fields[index]
  if isDeleted[string.match(field, '^(%w+):%d+$') or string.match(field, '^(%w+):unconfirmed$') or field] then
    redis.call('HDEL', KEYS[1], field)
  end
end
return { 1 }
