--!strict
-- Builds texts that have a version for each language.

local text = {}

local function translate(part: Text, language: string): string
	if type(part) == "string" then
		return part
	end
	local _, any_version = next(part)
	return part[language] or part.en or any_version or ""
end

--- Joins texts, language by language.
function text.join(...: Text): Text
	local parts: { Text } = { ... }
	local joined: { [string]: string } = { en = "" }
	for _, part in parts do
		if type(part) == "table" then
			for language in pairs(part) do
				joined[language] = ""
			end
		end
	end
	for language in joined do
		for _, part in parts do
			joined[language] ..= translate(part, language)
		end
	end
	return joined
end

--- A definition's "name" or "desc" (its greeting), with `name_es` and the like.
function text.of(keys: Definition, key: string): Text
	local versions: { [string]: string } = { en = keys[key] or "" }
	for name, value in keys do
		local language = string.match(name, `^{key}_(%a%a%a?)$`)
		if language and value then
			versions[language] = value
		end
	end
	return versions
end

return text
