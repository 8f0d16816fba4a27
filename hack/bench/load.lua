-- A wrk script that requests random codes with a browser's headers. Arguments: the host, a file of codes, and the
-- milliseconds that a connection waits between requests.
local browsers = {
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1",
  "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0",
}
local requests = {}

function init(args)
  for code in io.lines(args[2]) do
    requests[#requests + 1] = table.concat({
      "GET /" .. code .. " HTTP/1.1",
      "Host: " .. args[1],
      "User-Agent: " .. browsers[#requests % #browsers + 1],
      "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
      "Accept-Language: en-GB,en;q=0.9",
      "Accept-Encoding: gzip, deflate, br, zstd",
      "Referer: https://news.example.org/today",
      "Upgrade-Insecure-Requests: 1",
      "Sec-Fetch-Dest: document",
      "Sec-Fetch-Mode: navigate",
      "Sec-Fetch-Site: cross-site",
      "", "",
    }, "\r\n")
  end
  local pause = tonumber(args[3])
  if pause > 0 then
    delay = function() return pause end
  end
  collectgarbage()
end

function request()
  return requests[math.random(#requests)]
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format("result %d %d %d %d\n",
    summary.requests, summary.duration, latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
