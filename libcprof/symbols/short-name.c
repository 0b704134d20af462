/* Reads a demangled name from left to right, and copies the parts that a short name keeps. */
#include "symbols/short-name.h"

#include "symbols/names.h"

#include <stdlib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"
#define RUST_HASH_DIGITS 16

typedef struct
{
  const char *in;
  char *out;
  char *start; /* of the qualified name in the output */
  unsigned template_depth;
  bool with_parameters;
  /* The demangler prints "N < 4" as "N<(4)", which also starts a list of template arguments. */
  bool expects_comparisons;
  const char *usual_name; /* of the last class, if it is std::basic_ and this */
} Parser;

static bool
starts (const char *text, const char *prefix)
{
  return strncmp (text, prefix, strlen (prefix)) == 0;
}

static bool
is_word (char c)
{
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_'
         || c == '$' || (c & 0x80) != 0;
}

static size_t
word_length (const char *text)
{
  size_t length = 0;

  while (is_word (text[length]))
    length++;
  return length;
}

static bool
is_keyword (const char *text, const char *keyword)
{
  return starts (text, keyword) && !is_word (text[strlen (keyword)]);
}

/* Returns the length of the first of @list that @text starts with, or 0. */
static size_t
match_any (const char *text, const char *const *list)
{
  for (; *list != NULL; list++)
    if (starts (text, *list))
      return strlen (*list);
  return 0;
}

/* Returns the length of the symbol that follows "operator", or 0 for a conversion. */
static size_t
operator_length (const char *text)
{
  static const char *const symbols[] = {
    "()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||", "++", "--",  "->",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", NULL,
  };

  if (starts (text, "\"\""))
    return 2 + (text[2] == ' ') + word_length (text + 2 + (text[2] == ' '));
  if (is_keyword (text, " new") || is_keyword (text, " delete") || is_keyword (text, " co_await"))
    {
      size_t length = 1 + word_length (text + 1);

      return length + (starts (text + length, "[]") ? 2 : starts (text + length, " []") ? 3 : 0);
    }
  return match_any (text, symbols) ?: *text != '\0' && strchr ("+-*/%^&|~!=<>,", *text) != NULL;
}

/* The two below return what follows the bracket that closes the one at @text, or NULL. */

static const char *
skip_pair (const char *text)
{
  char open = *text, close = open == '(' ? ')' : open == '[' ? ']' : '}';
  size_t depth = 0;

  for (; *text != '\0'; text++)
    if (*text == open)
      depth++;
    else if (*text == close && --depth == 0)
      return text + 1;
  return NULL;
}

static bool
is_comparison (const Parser *parser, const char *less)
{
  const char *end = parser->expects_comparisons && less[1] == '(' ? skip_pair (less + 1) : NULL;

  return end != NULL && (*end == ',' || *end == '>');
}

static const char *
skip_angles (const Parser *parser, const char *text)
{
  size_t depth = 1;

  for (text++; text != NULL && *text != '\0';)
    if (is_keyword (text, "operator"))
      text += strlen ("operator") + operator_length (text + strlen ("operator"));
    else if (is_word (*text))
      text += word_length (text);
    else if (*text == '(' || *text == '{')
      {
        /* Two lists may end after the type "void ()", and parameters follow: that is no shift. */
        bool is_signature =
            *text == '(' && (text[-1] == ')' || (text[-1] == ' ' && text[-2] != ','));

        text = skip_pair (text);
        if (text != NULL && (*text == '<' || (!is_signature && starts (text, ">>("))))
          text += operator_length (text);
      }
    else if (starts (text, "->") || starts (text, ">=") || starts (text, "<=")
             || starts (text, "<<("))
      text += 2;
    else if (*text == '>' && --depth == 0)
      return text + 1;
    else
      {
        depth += *text == '<' && !is_comparison (parser, text);
        text++;
      }
  return NULL;
}

static void
put (Parser *parser, const char *text, size_t length)
{
  parser->out = mempcpy (parser->out, text, length);
}

static void
copy (Parser *parser, size_t length)
{
  put (parser, parser->in, length);
  parser->in += length;
}

static bool
is_in_std (const Parser *parser)
{
  return parser->out - parser->start >= 5 && memcmp (parser->out - 5, "std::", 5) == 0;
}

/* Steps over what says nothing to a reader. */
static bool
skip_noise (Parser *parser)
{
  static const char *const anywhere[] = { ANONYMOUS, "{anonymous}::", "__cxx11::", NULL };
  static const char *const in_std[] = { "__1::", "__ndk1::", "_V2::", NULL };
  const char *in = parser->in;

  if (starts (in, "[abi:") || starts (in, " [clone "))
    in = skip_pair (strchr (in, '[')) ?: in;
  /* The inline namespaces in which nlohmann::json and Abseil keep their versions. */
  else if ((starts (in, "json_abi_") || starts (in, "lts_20"))
           && starts (in + word_length (in), "::"))
    in += word_length (in) + 2;
  else
    in += match_any (in, anywhere) ?: is_in_std (parser) ? match_any (in, in_std) : 0;
  if (in == parser->in)
    return false;
  parser->in = in;
  return true;
}

/* Copies std::basic_string<char, …> as std::string, and likewise its relatives. */
static bool
copy_usual_name (Parser *parser)
{
  static const char *const names[] = {
    "string",    "string_view",  "regex",         "ios",           "istream",  "ostream",
    "filebuf",   "ifstream",     "ofstream",      "fstream",       "iostream", "streambuf",
    "stringbuf", "stringstream", "istringstream", "ostringstream",
  };
  const char *name, *arguments;

  if (!starts (parser->in, "basic_") || !is_in_std (parser))
    return false;
  name = parser->in + strlen ("basic_");
  arguments = name + word_length (name);
  if (!starts (arguments, "<char,") && !starts (arguments, "<char>"))
    return false;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (is_keyword (name, names[i]) && skip_angles (parser, arguments) != NULL)
      {
        put (parser, names[i], strlen (names[i]));
        parser->usual_name = names[i];
        parser->in = skip_angles (parser, arguments);
        return true;
      }
  return false;
}

/* Copies types up to @end, with @depth levels of template arguments. */
static void
copy_types (Parser *parser, const char *end, unsigned depth)
{
  const char *usual_name = parser->usual_name;

  while (parser->in < end)
    {
      const char *close = *parser->in == '<' ? skip_angles (parser, parser->in) : NULL;

      if (close != NULL && close <= end && depth > 0)
        {
          copy (parser, 1);
          copy_types (parser, close - 1, depth - 1);
          parser->out -= parser->out[-1] == ' ';
          put (parser, ">", 1);
          parser->in = close;
        }
      else if (close != NULL && close <= end)
        {
          put (parser, "<" CPROF_ELLIPSIS ">", strlen ("<" CPROF_ELLIPSIS ">"));
          parser->in = close;
        }
      else if (!skip_noise (parser) && !copy_usual_name (parser))
        copy (parser, word_length (parser->in) ?: 1);
    }
  parser->in = end;
  parser->usual_name = usual_name;
}

/* The functions below return false if the text is not what they expect. */

static bool
read_template_arguments (Parser *parser)
{
  const char *end = skip_angles (parser, parser->in);
  bool is_scope = parser->out == parser->start || parser->out[-1] == ':' || parser->out[-1] == '.';

  if (end == NULL)
    return false;
  /* Rust's "<T as Trait>::f", Java's "<init>" and GCC's "<lambda(int)>" are names themselves. */
  copy_types (parser, end, parser->template_depth ?: is_scope);
  return true;
}

/* "{lambda(int)#2}" loses its parameters. */
static bool
read_braces (Parser *parser)
{
  const char *end = skip_pair (parser->in);

  if (end == NULL)
    return false;
  if (is_keyword (parser->in, "{lambda"))
    {
      copy (parser, strlen ("{lambda"));
      parser->in = memrchr (parser->in, '#', (size_t) (end - parser->in)) ?: end - 1;
    }
  copy (parser, (size_t) (end - parser->in));
  return true;
}

static bool
read_operator (Parser *parser)
{
  const char *end;
  size_t length;

  copy (parser, strlen ("operator"));
  length = operator_length (parser->in);
  if (length > 0 || *parser->in != ' ')
    {
      copy (parser, length);
      if (starts (parser->in, " <"))
        copy (parser, 1);
      return true;
    }

  /* A conversion's type reaches to the empty list of parameters. */
  for (end = parser->in; end != NULL && *end != '\0';)
    if (starts (end, "()") && end[-1] != ' ' && (end[-1] != ')' || end[2] != '('))
      break;
    else
      end = *end == '<' ? skip_angles (parser, end) : *end == '(' ? skip_pair (end) : end + 1;
  if (end != NULL)
    copy_types (parser, end, parser->template_depth);
  return end != NULL;
}

static bool
read_parameters (Parser *parser)
{
  static const char *const qualifiers[] = {
    " const", " volatile", " restrict", " noexcept", " &&", " &", NULL,
  };
  const char *end = skip_pair (parser->in);
  size_t length;

  if (end == NULL)
    return false;
  while ((length = match_any (end, qualifiers)) > 0 && !is_word (end[length]))
    end += length;
  if (parser->with_parameters)
    copy_types (parser, end, parser->template_depth);
  parser->in = end;
  return true;
}

static void
read_word (Parser *parser)
{
  const char *usual = parser->usual_name;

  /* The constructor of std::basic_string goes by the class's usual name too. */
  if (usual != NULL && starts (parser->in, "basic_")
      && is_keyword (parser->in + strlen ("basic_"), usual))
    parser->in += strlen ("basic_");
  if (!copy_usual_name (parser))
    copy (parser, word_length (parser->in));
}

static bool
is_rust_hash (const char *text)
{
  return starts (text, "::h") && strspn (text + 3, "0123456789abcdef") == RUST_HASH_DIGITS
         && text[3 + RUST_HASH_DIGITS] == '\0';
}

static bool
read_name (Parser *parser)
{
  bool has_return_type = false, is_function = false, is_nested = false;

  while (*parser->in != '\0' && !starts (parser->in, CPROF_FOLDED_MARK)
         && !is_rust_hash (parser->in) && !cprof_name_is_clone_suffix (parser->in))
    {
      const char *in = parser->in;
      bool is_empty = parser->out == parser->start, ok = true;

      if (skip_noise (parser))
        continue;
      if (is_keyword (in, "decltype") && in[strspn (in + 8, " ") + 8] == '(')
        ok = (parser->in = skip_pair (strchr (in, '('))) != NULL;
      else if (is_keyword (in, "operator"))
        ok = read_operator (parser);
      else if (is_word (*in))
        read_word (parser);
      else if (starts (in, "::") || *in == '~' || *in == '.')
        copy (parser, *in == ':' ? 2 : 1);
      else if (*in == '<')
        ok = read_template_arguments (parser);
      else if (*in == '{')
        ok = read_braces (parser);
      else if (*in == '\'' && strchr (in + 1, '\'') != NULL) /* LLVM's 'lambda0'(int) */
        copy (parser, (size_t) (strchr (in + 1, '\'') + 1 - in));
      else if (*in == '@')
        copy (parser, strlen (in));
      else if (*in == '(' && !is_empty)
        ok = is_function = parser->out[-1] != '.' && read_parameters (parser);
      else if (*in == ' ' || *in == '*' || *in == '&' || (*in == '(' && has_return_type))
        {
          /* All so far was the return type. That of "void (*f (int)) (char)" lies around f. */
          is_nested |= *in == '(';
          has_return_type = true;
          is_function = false;
          parser->out = parser->start;
          parser->usual_name = NULL;
          parser->in++;
        }
      else
        return *in == ')' && is_nested && is_function;
      if (!ok)
        return false;
    }
  return parser->out > parser->start && !is_nested && (is_function || !has_return_type);
}

char *
cprof_name_abridge (const char *name, unsigned template_depth, bool with_parameters)
{
  static const char *const roles[] = {
    "non-virtual thunk to ",
    "virtual thunk to ",
    "covariant return thunk to ",
    "transaction clone for ",
    "TLS init function for ",
    "TLS wrapper function for ",
    "guard variable for ",
    "vtable for ",
    "VTT for ",
    "typeinfo for ",
    "typeinfo name for ",
    NULL,
  };
  /* "<>" grows the most: to five bytes. */
  char *text = malloc (3 * strlen (name) + 1);
  char *exact;

  if (text == NULL)
    return NULL;
  for (int attempt = 0; attempt < 2; attempt++)
    {
      Parser parser = { name, text, text, template_depth, with_parameters, attempt > 0 };

      copy (&parser, match_any (name, roles));
      parser.start = parser.out;
      if (read_name (&parser))
        {
          if (starts (parser.in, CPROF_FOLDED_MARK))
            copy (&parser, strlen (parser.in));
          exact = strndup (text, (size_t) (parser.out - text));
          free (text);
          return exact;
        }
    }
  free (text);
  return strdup (name);
}

char *
cprof_name_shorten (const char *name)
{
  return cprof_name_abridge (name, 0, false);
}
