-- Saves the settings after a quick fix: running agents see only what is saved, and the buffer is often hidden.

local M = {}

M.COMMAND = "argrepair.saveSettings"

function M.save(command)
  vim.api.nvim_buf_call(vim.uri_to_bufnr(command.arguments[1]), function()
    vim.cmd("silent update")
  end)
end

local function settings_in(edit)
  local uris = vim.tbl_keys(edit.changes or {})
  for _, change in ipairs(edit.documentChanges or {}) do
    uris[#uris + 1] = change.textDocument and change.textDocument.uri
  end
  return vim.iter(uris):find(function(uri)
    return vim.endswith(uri, "/argrepair.json5")
  end)
end

local function add_save(action)
  local uri = action.edit and settings_in(action.edit)
  -- Changes of the user's own are theirs to save.
  if uri and not action.command and not vim.bo[vim.uri_to_bufnr(uri)].modified then
    action.command = { title = "Save the settings", command = M.COMMAND, arguments = { uri } }
  end
end

--- Adds the save to a connection's code actions. Done here, it works with any plugin that picks them.
function M.wrap(rpc)
  local request = rpc.request
  rpc.request = function(method, params, callback, ...)
    if method ~= "textDocument/codeAction" then
      return request(method, params, callback, ...)
    end
    return request(method, params, function(err, actions, ...)
      if type(actions) == "table" then
        vim.iter(actions):each(add_save)
      end
      return callback(err, actions, ...)
    end, ...)
  end
  return rpc
end

return M
