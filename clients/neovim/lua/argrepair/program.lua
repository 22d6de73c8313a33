-- Finds the server's program.

local M = {}

local WINDOWS = vim.fn.has("win32") == 1
local NAME = WINDOWS and "argrepair.exe" or "argrepair"
local HOW_TO_INSTALL = 'Install it with "pip install PATH_TO_CLONE" or "pip install git+URL" (it is not on PyPI), '
  .. "in a trusted folder's .venv or on PATH, or name it in vim.g.argrepair_path. Then run :ArgrepairRestart."

-- A relative path would let whichever folder is open choose the program.
local function is_program(path)
  return vim.fn.isabsolutepath(path) == 1 and vim.fn.executable(path) == 1
end

local function in_venv(folder)
  local path = vim.fs.joinpath(folder, ".venv", WINDOWS and "Scripts" or "bin", NAME)
  -- The trust is in the folder, since the script runs whatever else the .venv holds.
  return is_program(path) and vim.secure.read(folder) and path or nil
end

local function on_path()
  return vim
    .iter(vim.gsplit(vim.env.PATH or "", WINDOWS and ";" or ":", { trimempty = true }))
    :map(function(place)
      return vim.fs.joinpath(place, NAME)
    end)
    :find(is_program)
end

--- The program for a workspace folder, or nil and a message.
function M.find(folder)
  local setting = vim.g.argrepair_path
  if setting and setting ~= "" then
    local path = vim.fs.normalize(setting)
    if is_program(path) then
      return path
    end
    return nil, ("vim.g.argrepair_path is %s, which is not a program's full path. %s"):format(setting, HOW_TO_INSTALL)
  end
  -- The .venv is first because the folder's agents run that version, and each version has its own daemon.
  local path = in_venv(folder) or on_path()
  if path then
    return path
  end
  return nil, "argrepair was not found. " .. HOW_TO_INSTALL
end

return M
