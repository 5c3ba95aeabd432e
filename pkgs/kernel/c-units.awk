# Prints C without comments or layout, a line for each function and for each other declaration:
# the function's name or "-", a tab, and the text. For mawk and gawk.

function start_file() {
  finish()
  depth = in_comment = conditionals = 0
  directive = ""
}

function uncomment(line,    code, token) {
  code = ""
  while (line != "") {
    if (in_comment) {
      if (!match(line, /\*\//)) break
      in_comment = 0
    } else if (match(line, /\/\*|\/\/|"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/)) {
      token = substr(line, RSTART, RLENGTH)
      in_comment = token == "/*"
      code = code substr(line, 1, RSTART - 1) (token ~ /^\// ? " " : token)
      if (token == "//") break
    } else {
      return code line
    }
    line = substr(line, RSTART + RLENGTH)
  }
  return code
}

# A space stays only between two words.
function squeeze(code) {
  gsub(/[ \t\r\f]+/, " ", code)
  gsub(/[A-Za-z0-9_] /, "&\001", code)
  gsub(/\001[A-Za-z0-9_]/, "\002&", code)
  gsub(/[ \001]/, "", code)
  gsub(/\002/, " ", code)
  return code
}

function emit(label, code) {
  code = squeeze(code)
  if (code != "") print (label == "" ? "-" : label) "\t" code
}

function finish() {
  emit(name, text)
  name = text = ""
}

function function_named_by(head) {
  head = squeeze(head)
  if (head !~ /[)]$/ || !match(head, /[A-Za-z0-9_]+[(]/)) return ""
  return substr(head, RSTART, RLENGTH - 1)
}

function take_directive(code) {
  # Each branch of an #if may open the same block.
  if (code ~ /^[ \t]*#[ \t]*if/) depth_at[++conditionals] = depth
  else if (code ~ /^[ \t]*#[ \t]*el/ && conditionals) depth = depth_at[conditionals]
  else if (code ~ /^[ \t]*#[ \t]*endif/ && conditionals) conditionals--

  # The mark keeps a directive's end, which is the one line break that matters.
  if (depth) text = text " " code "@"
  else emit("", code)
}

function take_code(code,    token) {
  while (match(code, /[{};]|"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/)) {
    token = substr(code, RSTART, RLENGTH)
    text = text " " substr(code, 1, RSTART - 1)
    code = substr(code, RSTART + RLENGTH)
    if (token == "{" && !depth++) name = function_named_by(text)
    if (token == "}" && depth) depth--
    text = text token
    if (!depth && (token == ";" || (token == "}" && name != ""))) finish()
  }
  text = text " " code
}

FNR == 1 { start_file() }

{
  code = uncomment($0)
  if (directive == "" && code !~ /^[ \t]*#/) {
    take_code(code)
    next
  }
  goes_on = sub(/\\\r?$/, "", code) || in_comment
  directive = directive " " code
  if (!goes_on) {
    take_directive(directive)
    directive = ""
  }
}

END { finish() }
