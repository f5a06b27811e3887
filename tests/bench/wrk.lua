-- Makes wrk end with one line of figures.
-- With TAGS=N in the environment, each request adds a number below N to the path. They come in
-- a scattered order, in which each has its turn.

local tags = tonumber(os.getenv("TAGS"))
local before, after, number

function init()
    before, after = wrk.format(nil, wrk.path .. "@"):match("(.-)@(.*)")
    math.randomseed(tonumber(os.getenv("SEED")))
    number = math.random(tags or 1)
end

-- Without this function, wrk runs no Lua for a request.
if tags then
    function request()
        number = (number + 7919) % tags
        return string.format("%s%09d%s", before, number, after)
    end
end

function done(summary, latency)
    local errors = summary.errors
    io.write(string.format("%d %d %d %d %d\n", summary.requests, summary.duration,
        latency:percentile(99), errors.status,
        errors.connect + errors.read + errors.write + errors.timeout))
end
