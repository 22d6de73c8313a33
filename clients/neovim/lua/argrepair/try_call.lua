-- Asks for a tool and its arguments, and shows what the server makes of the call. No tool is run.

local M = {}

-- The last text tried on each tool, since the next try is usually a small change to it.
local last_tried = {}

local function request(client, method, params, on_result)
  client:request(method, params, function(err, result)
    if err then
      vim.notify("argrepair: " .. err.message, vim.log.levels.ERROR)
    else
      on_result(result)
    end
  end)
end

local function send(client, name, text)
  last_tried[name] = text
  request(client, "$/argrepair/tryCall", { name = name, arguments = text }, function(lines)
    vim.lsp.util.open_floating_preview(lines, "", { border = "rounded", title = name })
  end)
end

local function ask_for_arguments(client, name)
  vim.ui.input({ prompt = ("Arguments for %s: "):format(name), default = last_tried[name] or "{}" }, function(text)
    if text then
      send(client, name, text)
    end
  end)
end

local function ask_for_tool(client)
  request(client, "repair/listTools", vim.empty_dict(), function(result)
    -- Each tool comes back in its provider's format.
    local names = vim.tbl_map(function(tool)
      return (tool["function"] or tool.toolSpec or tool).name
    end, result.tools)
    if #names == 0 then
      return vim.notify("There is no tool to try: this workspace has none in a tool file.", vim.log.levels.WARN)
    end
    vim.ui.select(names, { prompt = "The tool to call" }, function(name)
      if name then
        ask_for_arguments(client, name)
      end
    end)
  end)
end

--- Tries a call in the current buffer's workspace, and asks for whatever is not given.
function M.run(name, text)
  local client = vim.lsp.get_clients({ name = "argrepair", bufnr = 0 })[1]
  if not client then
    vim.notify("argrepair is not attached to this buffer.", vim.log.levels.WARN)
  elseif text then
    send(client, name, text)
  elseif name then
    ask_for_arguments(client, name)
  else
    ask_for_tool(client)
  end
end

return M
