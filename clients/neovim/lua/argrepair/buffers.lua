-- Which buffers the server is sent, and the workspace folder of each.

local M = {}

-- Only the server knows which JSON files are tool files.
M.FILETYPES =
  { "json", "jsonc", "json5", "jsonl", "python", "typescript", "typescriptreact", "javascript", "javascriptreact" }

--- The buffer's workspace folder, or nil if it is not for argrepair.
function M.folder_of(buffer)
  if not vim.api.nvim_buf_is_loaded(buffer) or vim.bo[buffer].buftype ~= "" then
    return nil
  end
  local path = vim.api.nvim_buf_get_name(buffer)
  local is_file = path ~= "" and not path:find("^%a[%w+.-]*://")
  if not is_file or not vim.list_contains(M.FILETYPES, vim.bo[buffer].filetype) then
    return nil
  end
  -- A stray file, such as a library's, should not get a daemon of its own.
  local cwd = vim.fn.getcwd()
  return vim.fs.root(path, { { "argrepair.json5", ".git" } }) or (vim.fs.relpath(cwd, path) and cwd)
end

return M
