-- Makes wrk end with one line of figures.
-- With AMONG=N in the environment, each request adds a number below N to the path. They come in
-- a scattered order, in which each has its turn. With IDEMPOTENT=1 as well, each has a random
-- idempotency key, as long as a UUID's digits.

local among = tonumber(os.getenv("AMONG"))
local idempotent = os.getenv("IDEMPOTENT") == "1"
local seed = tonumber(os.getenv("SEED"))
local before, after, number

function init()
    before, after = wrk.format(nil, wrk.path .. "@"):match("(.-)@(.*)\r\n$")
    math.randomseed(seed)
    number = math.random(among or 1)
end

local function header()
    return string.format("Idempotency-Key: %08x%08x%016x\r\n", math.random(2^31), math.random(2^31),
        seed)
end

-- Without this function, wrk runs no Lua for a request.
if among then
    function request()
        number = (number + 7919) % among
        return string.format("%s%012d%s%s\r\n", before, number, after, idempotent and header() or "")
    end
end

function done(summary, latency)
    local errors = summary.errors
    io.write(string.format("%d %d %d %d %d\n", summary.requests, summary.duration,
        latency:percentile(99), errors.status,
        errors.connect + errors.read + errors.write + errors.timeout))
end
