-- A wrk script that sends what a campaign brings. Codes, 500 referrers, 200 User-Agents and 50 countries are each
-- drawn by Zipf's law. Arguments: the host, a file of codes, the milliseconds that a connection waits between
-- requests, and a seed.
local browsers = {
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.%d Mobile/15E148 Safari/604.1",
  "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Mobile Safari/537.36",
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.%d Safari/605.1.15",
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36 Edg/%d.0.0.0",
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
  "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/%d.0",
  "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
}
local lines, agents, referrers, countries = {}, {}, {}, {}

function init(args)
  for code in io.lines(args[2]) do
    lines[#lines + 1] = "GET /" .. code .. " HTTP/1.1\r\nHost: " .. args[1] .. "\r\n"
  end
  for i = 0, 199 do
    agents[i + 1] = table.concat({
      "User-Agent: " .. browsers[i % #browsers + 1]:format(141 - math.floor(i / #browsers)),
      "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
      "Accept-Language: en-GB,en;q=0.9",
      "Accept-Encoding: gzip, deflate, br, zstd",
      "Upgrade-Insecure-Requests: 1",
      "Sec-Fetch-Dest: document",
      "Sec-Fetch-Mode: navigate",
      "Sec-Fetch-Site: cross-site",
      "",
    }, "\r\n")
  end
  for i = 1, 500 do
    referrers[i] = "Referer: https://news-" .. i .. ".example.org/today\r\n"
  end
  for i = 0, 49 do
    countries[i + 1] = "X-Country: " .. string.char(65 + i % 26, 65 + math.floor(i / 26)) .. "\r\n\r\n"
  end
  local pause = tonumber(args[3])
  if pause > 0 then
    delay = function() return pause end
  end
  math.randomseed(tonumber(args[4]))
  collectgarbage()
end

-- The logarithm of the rank is uniform, so the chance of a rank is close to proportional to 1/rank.
local function zipf(list)
  return list[math.floor((#list + 1) ^ math.random())]
end

function request()
  return zipf(lines) .. zipf(agents) .. zipf(referrers) .. zipf(countries)
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format("result %d %d %d %d\n",
    summary.requests, summary.duration, latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
