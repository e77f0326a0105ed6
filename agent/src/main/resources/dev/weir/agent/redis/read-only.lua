-- Makes the rest of a script read-only: its writes and messages are discarded. HGET still returns what the script
-- has set, because a sliding log reads back its new entries.
local redis = (function(server)
  local READ_COMMANDS, valuesByField = { HGET = true, HMGET = true, HGETALL = true, PTTL = true }, {}
  local function discardWrites(serverCall)
    return function(command, ...)
      local key, field, value = ...
      if command == 'HSET' then valuesByField[key .. ' ' .. field] = value end
      if not READ_COMMANDS[command] then return 0 end
      return command == 'HGET' and valuesByField[key .. ' ' .. field] or serverCall(command, ...)
    end
  end
  return { call = discardWrites(server.call), pcall = discardWrites(server.pcall) }
end)(redis)
