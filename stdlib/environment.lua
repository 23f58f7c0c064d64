-- Builds the globals that a Lua cell sees. It returns them, and the function that echoes a value.
local host = ...

-- Printing --

local function show(value, path)
	if type(value) == "string" and path then
		return string.format("%q", value):gsub("\\\n", "\\n")
	elseif type(value) ~= "table" then
		return tostring(value)
	end
	local metatable = getmetatable(value)
	if type(metatable) == "table" and metatable.__tostring and metatable ~= host.Array and metatable ~= host.Map then
		return tostring(value)
	end
	path = path or {}
	if path[value] then
		return "{...}"
	end
	path[value] = true
	local items, fields = {}, {}
	for at, item in ipairs(value) do
		items[at] = show(item, path)
	end
	for key, item in pairs(value) do
		if not (type(key) == "number" and items[key]) then
			local isName = type(key) == "string" and key:match("^[%a_][%w_]*$")
			table.insert(fields, (isName and key or `[{(show(key, path))}]`) .. " = " .. show(item, path))
		end
	end
	path[value] = nil
	table.sort(fields)
	return "{" .. table.concat(table.move(fields, 1, #fields, #items + 1, items), ", ") .. "}"
end

local function display(value)
	return (show(value))
end

local function printLine(...)
	local parts = table.pack(...)
	for at = 1, parts.n do
		parts[at] = display(parts[at])
	end
	host.emit(table.concat(parts, " ", 1, parts.n))
end

-- Values from the host --

host.Array.__tostring = display
host.Map.__tostring = display

function host.Array.__index(_, key)
	if key == 0 or key == -1 then
		error("arrays run from [1] to [#array]; the shot with id 0 is shots[1]", 2)
	end
	return nil
end

-- `end` is a keyword, so segments answer to `stop` as well.
function host.Map.__index(map, key)
	return if key == "stop" then rawget(map, "end") else nil
end

function host.Map.__newindex(map, key, value)
	rawset(map, if key == "stop" and rawget(map, "end") ~= nil then "end" else key, value)
end

-- The standard library, by addition --

function string.trim(text)
	return (text:match("^%s*(.*%S)") or "")
end

function string.startswith(text, start)
	return text:sub(1, #start) == start
end

function string.endswith(text, ending)
	return ending == "" or text:sub(-#ending) == ending
end

function string.contains(text, part)
	return text:find(part, 1, true) ~= nil
end

local tables = table.clone(table)

function tables.sort(items, before)
	table.sort(items, before)
	return items
end

math.randomseed(0)

local values = { print = printLine, tostring = display, table = tables }
for name in string.gmatch([[
	assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen rawset select setmetatable
	tonumber type typeof unpack xpcall bit32 buffer coroutine math string utf8
]], "%S+") do
	values[name] = _G[name]
end

for _, name in host.names do
	values[name] = function(...)
		local succeeded, result = host.call(name, ...)
		if not succeeded then
			error(result, 2)
		end
		return result
	end
end

for name, value in pairs(host.globals) do
	values[name] = value
end
values.subtitles = nil -- Fetched when it is first read.

-- Globals --

local UNAVAILABLE = { "os", "io", "require", "load", "loadstring", "dofile", "debug", "getfenv", "setfenv", "collectgarbage" }

local assigned = {} -- Names that may hold nil.
local kept = {} -- Earlier cells' top-level locals, each as a getter and a setter.
local isProbing, sawGlobal = false, false

function values.__keep(name, get, set)
	isProbing, sawGlobal = true, false
	get()
	isProbing = false
	if not sawGlobal then
		kept[name] = { get = get, set = set }
	end
end

-- The table stays empty, so that every access comes through here.
local environment = setmetatable({}, {
	__index = function(_, name)
		if isProbing then
			sawGlobal = true
			return nil
		elseif kept[name] then
			return kept[name].get()
		elseif name == "subtitles" and not assigned[name] then
			values[name], assigned[name] = host.subtitles(), true
		elseif values[name] == nil and not assigned[name] then
			local why = if table.find(UNAVAILABLE, name) then "is not available in the sandbox" else "is not defined"
			error("`" .. tostring(name) .. "` " .. why, 2)
		end
		return values[name]
	end,
	__newindex = function(_, name, value)
		if kept[name] then
			kept[name].set(value)
		else
			values[name], assigned[name] = value, true
		end
	end,
})
values._G = environment

return environment, function(...)
	if (...) ~= nil then
		printLine(...)
	end
end
