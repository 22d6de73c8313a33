-- Each workspace folder's connection to its daemon, made again when it is lost.

local buffers = require("argrepair.buffers")
local program = require("argrepair.program")
local save_settings = require("argrepair.save_settings")
local try_call = require("argrepair.try_call")

local M = {}

-- The pauses before each new try, in milliseconds. A connection that lasts for STEADY starts the list again.
local PAUSES = { 250, 500, 1000, 2000, 4000 }
local STEADY = 10000

-- By folder, so that each is asked about once. One without a program stays off until a restart.
---@type table<string, { program: string?, failures: integer, client_id: integer? }>
local servers = {}

local function attach_all(folder)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if not folder or buffers.folder_of(buffer) == folder then
      M.attach(buffer)
    end
  end
end

local function reconnect(folder, server, lasted)
  server.failures = (lasted > STEADY and 0 or server.failures) + 1
  local pause = PAUSES[server.failures]
  if pause then
    vim.defer_fn(function()
      attach_all(folder)
    end, pause)
  else
    server.program = nil
    local message = "argrepair keeps stopping, and %s says why. Run :ArgrepairRestart to try again."
    vim.notify(message:format(vim.lsp.log.get_filename()), vim.log.levels.ERROR)
  end
end

local function config(folder, server)
  local since = vim.uv.now()
  return {
    name = "argrepair",
    root_dir = folder,
    cmd = function(dispatchers)
      local command = { server.program, "serve", "--shared" }
      return save_settings.wrap(vim.lsp.rpc.start(command, dispatchers, { cwd = folder }))
    end,
    commands = {
      [save_settings.COMMAND] = save_settings.save,
      ["argrepair.tryCall"] = function(command)
        try_call.run(command.arguments[1])
      end,
    },
    on_attach = function(_, buffer)
      -- Not in sources, where it would turn on the lenses of their own language's server.
      if vim.startswith(vim.bo[buffer].filetype, "json") then
        vim.lsp.codelens.enable(true, { bufnr = buffer })
      end
    end,
    on_exit = function(status, _, id)
      vim.schedule(function()
        -- Neovim clears only attached buffers, and refusals also stand in files that are not open.
        vim.diagnostic.reset(vim.lsp.diagnostic.get_namespace(id))
        -- A relay exits with 0 when it is told to, and with 1 when its daemon has gone.
        if status ~= 0 and servers[folder] == server and vim.v.exiting == vim.NIL then
          reconnect(folder, server, vim.uv.now() - since)
        end
      end)
    end,
  }
end

function M.attach(buffer)
  local folder = buffers.folder_of(buffer)
  if not folder then
    return
  end
  if not servers[folder] then
    servers[folder] = { failures = 0 }
    local path, problem = program.find(folder)
    servers[folder].program = path
    if problem then
      vim.notify(problem, vim.log.levels.WARN)
    end
  end
  local server = servers[folder]
  if server.program then
    server.client_id = vim.lsp.start(config(folder, server), { bufnr = buffer })
  end
end

function M.restart()
  -- By id, since vim.lsp.get_clients leaves out a client that is still starting.
  for _, server in pairs(servers) do
    local client = server.client_id and vim.lsp.get_client_by_id(server.client_id)
    if client then
      client:stop()
    end
  end
  servers = {}
  attach_all()
end

return M
