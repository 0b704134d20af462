/* Spells GCC's and Clang's signatures as a demangler would, so that they shorten as frames do.
 *
 * Both list template arguments in brackets after the name. GCC leaves the parameters' names in the
 * scopes, and lists the function's own first, then its classes', then some typedefs. Clang fills in
 * the scopes, and lists the function's own last. */
#include "events/signature.h"

#include "symbols/short-name.h"

#include <glib.h>
#include <stdlib.h>

#define GCC_MARK " [with "
#define MAX_TEMPLATE_DEPTH 16
/* Filling arguments in can square the length. */
#define MAX_LENGTH 65536
#define MAX_BINDINGS 64

typedef struct
{
  char *parameter;
  char *argument;
} Binding;

static void
clear_binding (gpointer data)
{
  g_free (((Binding *) data)->parameter);
  g_free (((Binding *) data)->argument);
}

static size_t
word_length (const char *text)
{
  size_t length = 0;

  while (g_ascii_isalnum (text[length]) || text[length] == '_' || (text[length] & 0x80))
    length++;
  return length;
}

/* Returns the first of @stops that is in no brackets or quotes, or else the end of @text. */
static const char *
find_outside (const char *text, const char *stops)
{
  size_t n_brackets = 0, n_angles = 0;

  for (; *text != '\0' && (n_brackets + n_angles > 0 || strchr (stops, *text) == NULL); text++)
    if (text[0] == '\'' && text[1] != '\0' && text[2] == '\'')
      text += 2;
    else if (strchr ("([{", *text) != NULL)
      n_brackets++;
    else if (strchr (")]}", *text) != NULL)
      n_brackets -= n_brackets > 0;
    else if (n_brackets == 0 && *text == '<')
      n_angles++;
    else if (n_brackets == 0 && *text == '>')
      n_angles -= n_angles > 0;
  return text;
}

static void
add_binding (GArray *bindings, const char *start, const char *end)
{
  const char *equals = g_strstr_len (start, end - start, " = "), *name, *value;
  Binding binding;

  if (equals == NULL || bindings->len == MAX_BINDINGS)
    return;
  /* GCC gives the type of a value: "int N", "int ...Ns". */
  for (name = equals; name > start && name[-1] != ' ' && name[-1] != '.';)
    name--;
  value = equals + strlen (" = ");
  /* A pack. */
  if (end - value >= 2 && ((*value == '{' && end[-1] == '}') || (*value == '<' && end[-1] == '>'))
      && !g_str_has_prefix (value, "<lambda"))
    {
      value++;
      end--;
    }
  binding.parameter = g_strndup (name, equals - name);
  binding.argument = g_strndup (value, end - value);
  g_array_append_val (bindings, binding);
}

/* Moves the list of template arguments from @text to @bindings. */
static void
take_bindings (GString *text, gboolean is_gcc, GArray *bindings)
{
  const char *equals = strstr (text->str, " = "), *start, *at;

  start = is_gcc           ? strstr (text->str, GCC_MARK)
          : equals != NULL ? g_strrstr_len (text->str, equals - text->str, " [")
                           : NULL;
  if (start == NULL)
    return;
  for (at = start + strlen (is_gcc ? GCC_MARK : " ["); *at != '\0';)
    {
      const char *end = find_outside (at, is_gcc ? ";]" : ",]");

      add_binding (bindings, at, end);
      at = end + (*end != '\0');
      if (*end == ']')
        break;
    }
  g_string_erase (text, start - text->str, at - start);
}

/* Replaces @start, the parameters that follow it and @end. */
static void
respell_lambdas (GString *text, const char *start, const char *end)
{
  for (const char *at = text->str; (at = strstr (at, start)) != NULL;)
    {
      const char *close = find_outside (at + strlen (start), ")");
      gssize place = at - text->str;

      if (*close == '\0')
        return;
      close += 1 + (g_str_has_prefix (close + 1, end) ? strlen (end) : 0);
      g_string_erase (text, place, close - at);
      at = g_string_insert (text, place, "{lambda}")->str + place;
    }
}

static void
respell (GString *text)
{
  static const char *const spellings[][2] = {
    { "{lambda} mutable", "{lambda}" },
    { "{lambda} static", "{lambda}" },
    { "<dependent type> ", "" },
    { "(anonymous class)", "{unnamed type}" },
    { "(anonymous struct)", "{unnamed type}" },
    { "<unnamed class>", "{unnamed type}" },
    { "<unnamed struct>", "{unnamed type}" },
  };

  respell_lambdas (text, "<lambda(", ">");
  respell_lambdas (text, "(anonymous class)::operator()(", " const");
  respell_lambdas (text, "(lambda)::operator()(", " const");
  for (size_t i = 0; i < G_N_ELEMENTS (spellings); i++)
    g_string_replace (text, spellings[i][0], spellings[i][1], 0);
  /* Clang gives a lambda a return type, which only a function with parameters may have. */
  if (g_str_has_suffix (text->str, "{lambda}"))
    g_string_append (text, "()");
}

/* Returns what follows the first @words in @text that are not part of a longer word, or NULL. */
static const char *
find_words (const char *text, const char *words)
{
  size_t length = strlen (words);

  for (; *text != '\0'; text += word_length (text) ?: 1)
    if (strncmp (text, words, length) == 0 && (length == 0 || word_length (text + length) == 0))
      return text + length;
  return NULL;
}

static GString *
fill_in (const char *text, const GArray *bindings)
{
  GString *filled = g_string_new (NULL);

  while (*text != '\0')
    {
      size_t length = word_length (text);
      const Binding *found = NULL;

      for (guint i = 0; i < bindings->len && length > 0 && found == NULL; i++)
        {
          const Binding *binding = &g_array_index (bindings, Binding, i);

          if (strlen (binding->parameter) == length && g_str_has_prefix (text, binding->parameter))
            found = binding;
        }
      if (found != NULL && filled->len < MAX_LENGTH
          && (filled->len == 0 || filled->str[filled->len - 1] != ':'))
        {
          g_string_append (filled, found->argument);
          length += g_str_has_prefix (text + length, " ...")  ? 4
                    : g_str_has_prefix (text + length, "...") ? 3
                                                              : 0;
        }
      else
        g_string_append_len (filled, text, length = MAX (length, 1));
      text += length;
    }
  return filled;
}

/* GCC does not mark them, so one that is named like a parameter is taken for one. */
static gboolean
is_typedef (const char *parameter)
{
  return g_str_has_suffix (parameter, "_t") || g_str_has_suffix (parameter, ")")
         || strstr (parameter, "::") != NULL;
}

/* Returns the arguments of the function itself, between commas, or NULL if it is no template. */
static GString *
list_own_arguments (const char *name, gboolean is_gcc, const GArray *bindings)
{
  const Binding *all = (const Binding *) bindings->data;
  const char *scopes = strchr (name, '<');
  guint first = 0, end = is_gcc ? 0 : bindings->len;
  GString *list;

  if (is_gcc)
    while (end < bindings->len && !is_typedef (all[end].parameter)
           && find_words (name, all[end].parameter) == NULL)
      end++;
  else
    while (first < end && scopes != NULL
           && (scopes = find_words (scopes, all[first].argument)) != NULL)
      first++;
  if (first == end)
    return NULL;

  list = g_string_new (NULL);
  for (guint i = first; i < end; i++)
    if (*all[i].argument != '\0')
      g_string_append_printf (list, "%s%s", list->len > 0 ? ", " : "", all[i].argument);
  return list;
}

static char *
abridge (const char *name, gboolean with_parameters)
{
  char *made = cprof_name_abridge (name, MAX_TEMPLATE_DEPTH, with_parameters);
  char *copy = g_strdup (made ?: name);

  free (made);
  return copy;
}

/* GCC takes the names in a scope from the class's first declaration, which may have left them out.
 * Those in the list are the definition's, so they are put back in order. */
static void
name_unnamed (GString *text, const GArray *bindings)
{
  for (guint i = 0; i < bindings->len; i++)
    {
      const char *parameter = g_array_index (bindings, Binding, i).parameter;
      const char *type = strstr (text->str, "<template-parameter-");
      const char *value = strstr (text->str, "<anonymous>");
      const char *first = type != NULL && (value == NULL || type < value) ? type : value;
      const char *end = first != NULL ? strchr (first, '>') : NULL;
      g_autofree char *name = NULL;
      gssize place;

      if (end == NULL || is_typedef (parameter))
        return;
      name = abridge (text->str, FALSE);
      if (find_words (name, parameter) != NULL)
        continue;
      if (strstr (name, "<template-parameter-") == NULL && strstr (name, "<anonymous>") == NULL)
        return;
      place = first - text->str;
      place -= place >= 2 && first[-1] == ' ' && first[-2] == '<';
      g_string_erase (text, place, end + 1 - text->str - place);
      g_string_insert (text, place, parameter);
    }
}

char *
cprof_signature_dup_name (const char *signature, unsigned line)
{
  g_autoptr (GArray) bindings = g_array_new (FALSE, FALSE, sizeof (Binding));
  g_autoptr (GString) head = g_string_new_len (signature, strnlen (signature, MAX_LENGTH));
  gboolean is_gcc = strstr (head->str, GCC_MARK) != NULL;
  g_autoptr (GString) own = NULL;
  g_autoptr (GString) filled = NULL;
  g_autofree char *unfilled = NULL;
  g_autofree char *qualified = NULL;
  g_autofree char *full = NULL;
  const char *parameters;

  g_array_set_clear_func (bindings, clear_binding);
  take_bindings (head, is_gcc, bindings);
  respell (head);
  name_unnamed (head, bindings);
  unfilled = abridge (head->str, FALSE);
  own = list_own_arguments (unfilled, is_gcc, bindings);
  filled = fill_in (head->str, bindings);
  qualified = abridge (filled->str, FALSE);
  full = abridge (filled->str, TRUE);

  parameters = full + strlen (g_str_has_prefix (full, qualified) ? qualified : full);
  if (g_str_has_suffix (full, "{lambda}()"))
    {
      full[strlen (full) - strlen ("()")] = '\0';
      parameters = full + strlen (full);
    }
  g_string_append_len (g_string_truncate (filled, 0), full, parameters - full);
  if (line != 0 && g_str_has_suffix (filled->str, "{lambda}"))
    g_string_append_printf (g_string_truncate (filled, filled->len - 1),
                            CPROF_LAMBDA_LINE_MARK "%u}", line);
  if (own != NULL)
    g_string_append_printf (filled, "%s<%s>", g_str_has_suffix (filled->str, "<") ? " " : "",
                            own->str);
  g_string_append (filled, parameters);

  /* The arguments may hold lambdas and inline namespaces too. */
  respell (filled);
  if (g_str_has_suffix (filled->str, "{lambda}()"))
    g_string_truncate (filled, filled->len - strlen ("()"));
  return abridge (filled->str, TRUE);
}
