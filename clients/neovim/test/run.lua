-- Drives the plugin against a real server: nvim --clean --headless -l test/run.lua

local t = dofile(vim.fs.dirname(arg[0]) .. "/harness.lua")

local function open(path)
  vim.cmd.edit(vim.fn.fnameescape(path))
end

local function attached()
  return t.wait_for("a client", function()
    return vim.lsp.get_clients({ name = "argrepair", bufnr = 0 })[1]
  end)
end

local function until_repaired(call, name, arguments, answer)
  local deadline = vim.uv.now() + 120000
  while call(name, arguments) ~= (answer or "repaired") do
    assert(vim.uv.now() < deadline, "the call is still not repaired")
  end
end

local function shown(text)
  t.wait_for(text, function()
    local window = vim.b.lsp_floating_preview
    return window and vim.api.nvim_win_is_valid(window) and t.text(vim.api.nvim_win_get_buf(window)):find(text, 1, true)
  end)
end

local function script(path, body)
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  vim.fn.writefile({ "#!/bin/sh", body }, path)
  vim.fn.setfperm(path, "rwx------")
end

t.test("a lint shows, and its fix removes it", function(folder)
  open(folder .. "/tools.json")
  t.fix(t.diagnostic("unused-def"), "Remove")
  t.wait_for("the lint to go", function()
    return not t.find_diagnostic("unused-def", 0)
  end)
  assert(not t.text(0):find("Leftover") and vim.json.decode(t.text(0)))
end)

t.test("an agent's refusal shows, and the alias fix repairs its next call", function(folder)
  open(folder .. "/tools.json")
  attached()
  local call = t.agent(folder)
  assert(call("bash", '{"script": "ls"}') == "unrepairable")
  t.fix(t.diagnostic("unknown-key"), 'Add "script" as an alias of "command"')
  until_repaired(call, "bash", '{"script": "ls"}')
  t.wait_for("the refusal to go", function()
    return not t.find_diagnostic("unknown-key", 0)
  end)
end)

t.test("a refusal shows at a Python function, and is fixed from there", function(folder)
  local call = t.agent(folder, "--own")
  assert(call("search", '{"keywords": "x"}') == "unrepairable")
  open(folder .. "/agent.py")
  local refusal = t.diagnostic("unknown-key")
  assert(vim.startswith(vim.fn.getline(refusal.lnum + 1):sub(refusal.col + 1), "search("))
  t.fix(refusal, 'Add "keywords" as an alias of "query"')
  until_repaired(call, "search", '{"keywords": "x"}')
end)

t.test("a refusal shows in a TypeScript source, and is fixed from there", function(folder)
  vim.fn.writefile({ "let search = tool({});" }, folder .. "/agent.ts")
  local call = t.agent(folder, "--own", "agent.ts")
  assert(call("search", '{"keywords": "x"}') == "unrepairable")
  open(folder .. "/agent.ts")
  t.fix(t.diagnostic("unknown-key"), 'Add "keywords" as an alias of "query"')
  until_repaired(call, "search", '{"keywords": "x"}')
end)

t.test("refusals through the proxy show at the parameter in FastMCP and zod, and are fixed from there", function(folder)
  os.remove(folder .. "/tools.json")
  local servers = { "fastmcp_server.py", "zod_server.cjs" }
  local calls = vim.tbl_map(function(server)
    return t.proxied(folder, server)
  end, servers)
  -- Both have a `search`, so the first one's alias must leave the second's call refused.
  for index, server in ipairs(servers) do
    open(folder .. "/" .. server)
    attached()
    assert(not t.find_diagnostic("invalid", 0))
    assert(calls[index]("search", '{"keywords": "x"}') == "refused")
    local refusal = t.diagnostic("invalid")
    assert(vim.fn.getline(refusal.lnum + 1):sub(refusal.col + 1, refusal.end_col + 1) == "query:")
    t.fix(refusal, 'Add "keywords" as an alias of "query"')
    until_repaired(calls[index], "search", '{"keywords": "x"}', "found x")
    t.wait_for("the refusal to go", function()
      return not t.find_diagnostic("invalid")
    end)
  end
end)

t.test("a fix is saved when the settings are open but do not exist yet", function(folder)
  open(folder .. "/argrepair.json5")
  attached()
  open(folder .. "/tools.json")
  local call = t.agent(folder)
  call("bash", '{"script": "ls"}')
  t.fix(t.diagnostic("unknown-key"), "as an alias")
  until_repaired(call, "bash", '{"script": "ls"}')
end)

t.test("tools are listed whatever their format", function(folder)
  local tools = {
    { type = "function", ["function"] = { name = "a" } },
    { functionDeclarations = { { name = "b" } } },
    { toolSpec = { name = "c", inputSchema = { json = { type = "object" } } } },
  }
  vim.fn.writefile({ vim.json.encode(tools) }, folder .. "/tools.json")
  open(folder .. "/tools.json")
  attached()
  local names
  vim.ui.select = function(items)
    names = table.concat(items)
  end
  vim.cmd.ArgrepairTry()
  t.wait_for("the names", function()
    return names == "abc"
  end)
end)

t.test("a fix leaves the user's unsaved settings unsaved", function(folder)
  vim.fn.writefile({ "{}" }, folder .. "/argrepair.json5")
  open(folder .. "/argrepair.json5")
  attached()
  local settings = vim.api.nvim_get_current_buf()
  vim.fn.append(0, "// unfinished")
  open(folder .. "/tools.json")
  local call = t.agent(folder)
  call("bash", '{"script": "ls"}')
  t.fix(t.diagnostic("unknown-key"), "as an alias")
  assert(t.text(settings):find("script") and vim.bo[settings].modified)
  vim.cmd("silent wall")
  until_repaired(call, "bash", '{"script": "ls"}')
end)

t.test("a call is tried from the command and from a lens", function(folder)
  -- Lenses must also reach a buffer that is opened once the client runs.
  open(folder .. "/agent.py")
  attached()
  open(folder .. "/tools.json")
  attached()
  vim.cmd("ArgrepairTry bash {command: 'ls'}")
  shown('repaired: bash {"command": "ls"}')

  local answer = "{}"
  vim.ui.input = function(_, confirm)
    confirm(answer)
  end
  vim.ui.select = function(items, _, choose)
    choose(items[1])
  end
  vim.cmd.ArgrepairTry()
  shown("unrepairable: The call to bash was not run.")

  answer = '{"command": "pwd"}'
  local lens = t.wait_for("a lens", function()
    return vim.lsp.codelens.get({ bufnr = 0 })[1]
  end).lens
  vim.api.nvim_win_set_cursor(0, { lens.range.start.line + 1, lens.range.start.character })
  vim.lsp.codelens.run()
  shown('clean: bash {"command": "pwd"}')
end)

t.test("a tried call is shown with every digit", function(folder)
  vim.fn.writefile({ '{"name": "get", "inputSchema": {"type": "object"}}' }, folder .. "/tools.json")
  open(folder .. "/tools.json")
  attached()
  vim.cmd("ArgrepairTry get {id: 9007199254740993}")
  shown('repaired: get {"id": 9007199254740993}')
end)

t.test("a calls file is attached", function(folder)
  vim.fn.writefile({ '{"name": "bash", "arguments": "{}"}' }, folder .. "/bash.calls.jsonl")
  open(folder .. "/bash.calls.jsonl")
  attached()
end)

t.test("each folder has one client", function(folder)
  local ids = vim.tbl_map(function(path)
    open(path)
    return attached().id
  end, { folder .. "/tools.json", folder .. "/agent.py", t.workspace() .. "/tools.json" })
  assert(ids[1] == ids[2] and ids[1] ~= ids[3])
end)

t.test("it reconnects when the daemon is stopped, and drops that daemon's refusals", function(folder)
  open(folder .. "/tools.json")
  attached()
  t.agent(folder, "--own")("search", '{"keywords": "x"}')
  t.wait_for("a refusal in a file that is not open", function()
    return t.find_diagnostic("unknown-key")
  end)
  t.stop_daemons()
  t.wait_for("the refusal to go", function()
    return not t.find_diagnostic("unknown-key")
  end)
  t.agent(folder)("bash", '{"script": "ls"}')
  t.diagnostic("unknown-key")
end)

t.test("it reconnects when the daemon is killed", function(folder)
  open(folder .. "/tools.json")
  local first = attached().id
  local status = vim.system({ t.server, "status" }):wait().stdout
  vim.uv.kill(assert(tonumber(status:match("pid (%d+)")), status), "sigkill")
  t.wait_for("a new client", function()
    local client = vim.lsp.get_clients({ name = "argrepair", bufnr = 0 })[1]
    return client and client.id ~= first
  end)
  t.diagnostic("unused-def")
end)

t.test("a missing server gets a message, and is found after a restart", function(folder)
  vim.env.PATH = folder
  open(folder .. "/tools.json")
  assert(t.notice("argrepair was not found"):find("pip install"))
  vim.g.argrepair_path = t.server
  vim.cmd.ArgrepairRestart()
  t.diagnostic("unused-def")
end)

t.test("a server that keeps stopping is given up on", function(folder)
  script(folder .. "/broken", "exit 1")
  vim.g.argrepair_path = folder .. "/broken"
  open(folder .. "/tools.json")
  t.notice("keeps stopping")
end)

t.test("a .venv is run only once its folder is trusted", function(folder)
  script(folder .. "/.venv/bin/argrepair", ("touch ran; exec '%s' \"$@\""):format(t.server))
  vim.secure.trust({ action = "deny", path = folder })
  open(folder .. "/tools.json")
  attached()
  assert(not vim.uv.fs_stat(folder .. "/ran"))
  vim.secure.trust({ action = "allow", bufnr = vim.fn.bufadd(folder) })
  vim.cmd.ArgrepairRestart()
  t.wait_for("the .venv's server", function()
    return vim.uv.fs_stat(folder .. "/ran")
  end)
  attached()
end)

t.finish()
