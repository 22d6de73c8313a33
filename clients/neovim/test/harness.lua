-- What the tests share: workspaces, agents, waits and a runner.

local M = {}

local PATIENCE = 120000
local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, "S").source:sub(2))))
local fixtures = vim.fs.normalize(plugin .. "/../../tests/editors")
local packages = vim.fs.normalize(plugin .. "/../../.ci/mcp/node_modules")
local scratch = vim.fn.tempname()
local path = vim.env.PATH
local agents = {}

M.server = vim.fn.exepath("argrepair")
M.notices = {}

assert(M.server ~= "", "argrepair must be on PATH")
vim.fn.mkdir(scratch .. "/nvim", "p")
vim.env.ARGREPAIR_STATE_DIR = scratch .. "/state"
-- Keeps the tests' trust out of the user's own.
vim.env.XDG_STATE_HOME = scratch
vim.o.swapfile = false
vim.opt.runtimepath:prepend(plugin)
vim.cmd("runtime plugin/argrepair.lua")
vim.notify = function(message)
  table.insert(M.notices, message)
end

function M.wait_for(what, condition)
  local result
  local met = vim.wait(PATIENCE, function()
    result = condition()
    return result and true or false
  end, 50)
  assert(met, "gave up waiting for " .. what)
  return result
end

function M.workspace()
  local folder = vim.uv.fs_realpath(assert(vim.uv.fs_mkdtemp(scratch .. "/XXXXXX")))
  vim.fn.mkdir(folder .. "/.git")
  assert(vim.uv.fs_copyfile(fixtures .. "/tool_file.json", folder .. "/tools.json"))
  assert(vim.uv.fs_copyfile(fixtures .. "/agent.py", folder .. "/agent.py"))
  return folder
end

--- Returns a function that has the script make a call, and gives the line that it prints.
local function start(folder, ...)
  local output = ""
  local agent = vim.system({ vim.fs.dirname(M.server) .. "/python", ... }, {
    cwd = folder,
    env = { PATH = path, NODE_PATH = packages, FASTMCP_CHECK_FOR_UPDATES = "off" },
    stdin = true,
    stdout = function(_, data)
      output = output .. (data or "")
    end,
    stderr = function(_, data)
      io.stderr:write(data or "")
    end,
  })
  table.insert(agents, agent)
  return function(name, arguments)
    output = ""
    agent:write(vim.json.encode({ name, arguments }) .. "\n")
    return M.wait_for("the agent's answer", function()
      return output:match("^(.*)\n")
    end)
  end
end

--- Starts an agent, whose calls give their status.
function M.agent(folder, ...)
  return start(folder, "agent.py", ...)
end

--- Copies an MCP server into the folder, and starts it behind the proxy. Its calls give "refused" or its answer.
function M.proxied(folder, server)
  assert(vim.uv.fs_copyfile(fixtures .. "/" .. server, folder .. "/" .. server))
  return start(folder, fixtures .. "/host.py", server)
end

function M.find_diagnostic(code, buffer)
  return vim.iter(vim.diagnostic.get(buffer)):find(function(diagnostic)
    return diagnostic.source == "argrepair" and diagnostic.code == code
  end)
end

--- Waits for a diagnostic in the current buffer.
function M.diagnostic(code)
  return M.wait_for(code, function()
    return M.find_diagnostic(code, 0)
  end)
end

function M.notice(text)
  return M.wait_for(text, function()
    return vim.iter(M.notices):find(function(notice)
      return notice:find(text, 1, true)
    end)
  end)
end

--- Applies the first quick fix at a diagnostic whose title matches a pattern.
function M.fix(diagnostic, pattern)
  local offered
  vim.ui.select = function(items, _, choose)
    offered = vim.iter(items):find(function(item)
      return item.action.title:find(pattern)
    end)
    choose(offered)
  end
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  vim.lsp.buf.code_action()
  M.wait_for("the fix " .. pattern, function()
    return offered
  end)
end

function M.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

function M.stop_daemons()
  vim.system({ M.server, "stop", "--all" }):wait()
end

local function tidy()
  -- Not wiped, since Neovim's lenses raise an error if their buffer goes during a request.
  vim.cmd("silent %bdelete!")
  vim.cmd.ArgrepairRestart()
  M.wait_for("the clients to stop", function()
    return #vim.lsp.get_clients({ _uninitialized = true }) == 0
  end)
  for _, agent in ipairs(agents) do
    agent:write(nil)
    agent:wait(PATIENCE)
  end
  agents, M.notices = {}, {}
  vim.env.PATH, vim.g.argrepair_path = path, nil
  M.stop_daemons()
end

local failed = false

function M.test(name, body)
  local passed, problem = xpcall(body, debug.traceback, M.workspace())
  io.stdout:write(("%s %s\n"):format(passed and "ok  " or "FAIL", name))
  if not passed then
    failed = true
    io.stdout:write(("%s\nnotices: %s\n"):format(problem, vim.inspect(M.notices)))
  end
  tidy()
end

function M.finish()
  vim.cmd(failed and "cquit" or "qall!")
end

return M
