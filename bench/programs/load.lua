-- Numbers each request and checks each reply, for a wrk with one thread. `Load` in load.py explains the arguments.
local thread, counter, template, status, number, expected, least_bytes
local unanswered = {}

function setup(only_thread)
  thread = only_thread
end

function init(args)
  counter, template, status = tonumber(args[1]), args[2], tonumber(args[3])
  number, expected, least_bytes = args[4], args[5], tonumber(args[6])
  right, wrong, wrong_reply = 0, 0, "" -- global, so that `done` can fetch them from the thread
end

function request()
  if template == "" then
    return wrk.format("GET")
  end
  counter = counter + 1
  local n = string.format("%.0f", counter)
  unanswered[n] = true
  return wrk.format("POST", nil, nil, (template:gsub("<n>", n)))
end

local function is_right(body)
  if number == "" then
    return body:find(expected)
  end
  local n = body:match(number)
  if not unanswered[n] then
    return false
  end
  unanswered[n] = nil
  return body:find((expected:gsub("<n>", n)))
end

function response(got, _, body)
  body = body or ""
  if got == status and #body >= least_bytes and is_right(body) then
    right = right + 1
  else
    wrong, wrong_reply = wrong + 1, got .. " " .. body:sub(1, 300)
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    'FIGURES {"right": %d, "wrong": %d, "lost": %d, "seconds": %f, "p50_ms": %f, "longest_ms": %f}',
    thread:get("right"),
    thread:get("wrong"),
    errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6,
    latency:percentile(50) / 1e3,
    latency.max / 1e3
  ))
  print(thread:get("wrong_reply"))
end
