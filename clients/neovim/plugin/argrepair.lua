-- Attaches argrepair to buffers, and adds its commands.

if vim.g.loaded_argrepair then
  return
end
vim.g.loaded_argrepair = true

if vim.fn.has("nvim-0.12") == 0 then
  vim.notify("argrepair needs Neovim 0.12 or later.", vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_autocmd("FileType", {
  group = vim.api.nvim_create_augroup("argrepair", {}),
  pattern = require("argrepair.buffers").FILETYPES,
  callback = function(event)
    -- Later, so that a prompt for trust does not interrupt the loading of the buffer.
    vim.schedule(function()
      require("argrepair.server").attach(event.buf)
    end)
  end,
})

vim.api.nvim_create_user_command("ArgrepairTry", function(command)
  local name, text = command.args:match("^(%S+)%s*(.*)$")
  require("argrepair.try_call").run(name, text ~= "" and text or nil)
end, { nargs = "?", desc = "Show what becomes of a call: [tool [arguments]]" })

vim.api.nvim_create_user_command("ArgrepairRestart", function()
  require("argrepair.server").restart()
end, { desc = "Look for the server again, and reconnect" })
