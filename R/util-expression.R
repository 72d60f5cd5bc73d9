# Finds the columns that a user's expressions read, without running them.

# Functions that see a data mask only through their arguments. Any other might call `get()` or
# `dplyr::pick()`.
plain_functions <- unlist(strsplit(
  c(
    "( { + - * / ^ %% %/% %in% == != < <= > >= ! & && | || : [ [[ $ ~ if c I xor return",
    "abs sign sqrt exp expm1 log log1p log2 log10 floor ceiling round signif trunc",
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh gamma lgamma",
    "pmin pmax min max sum mean median sd plogis qlogis pnorm qnorm cut findInterval",
    "ifelse if_else case_when case_match coalesce between na_if replace replace_na",
    "is.na is.nan is.finite is.infinite factor ordered interaction",
    "as.numeric as.double as.integer as.logical as.character as.factor as.Date difftime",
    "paste paste0 nchar substr substring tolower toupper trimws grepl sub gsub startsWith endsWith"
  ),
  " ",
  fixed = TRUE
))

# The names that `expression` may look up in a data mask; NA among them if it may look up any.
masked_names <- function(expression, environment, depth = 0) {
  if (rlang::is_quosure(expression)) {
    environment <- rlang::quo_get_env(expression)
    return(masked_names(rlang::quo_get_expr(expression), environment, depth))
  }
  if (is.name(expression)) {
    name <- as.character(expression)
    return(if (name %in% c(".data", ".")) NA_character_ else name)
  }
  if (!is.call(expression)) {
    return(character())
  }
  if (rlang::is_call(expression, c("$", "[[")) && identical(expression[[2]], quote(.data))) {
    is_literal <- rlang::is_call(expression, "$") || is.character(expression[[3]])
    return(if (is_literal) as.character(expression[[3]]) else NA_character_)
  }
  if (!is_plain_function(expression[[1]], environment, depth)) {
    return(NA_character_)
  }
  as.character(unlist(lapply(as.list(expression)[-1], masked_names, environment, depth)))
}

# Whether the `head` of a call is a plain function, or a user's own that calls only such.
is_plain_function <- function(head, environment, depth) {
  if (rlang::is_call(head, "::")) {
    return(as.character(head[[3]]) %in% plain_functions)
  }
  definition <- if (is.name(head)) get0(as.character(head), environment, mode = "function")
  if (is.null(definition)) {
    return(FALSE)
  }
  if (is.primitive(definition) || isNamespace(environment(definition))) {
    # Inside a function, an assignment cannot reach the mask.
    return(as.character(head) %in% c(plain_functions, if (depth > 0) "<-"))
  }
  code <- c(as.list(formals(definition)), body(definition))
  depth < 3 && !anyNA(unlist(lapply(code, masked_names, environment(definition), depth + 1)))
}

# The `sources` of a `process_stage()` that assigns named `quosures` in turn, among `columns`.
assignment_sources <- function(quosures, columns) {
  reads <- lapply(quosures, function(quosure) {
    names <- masked_names(quosure)
    if (anyNA(names)) columns else names
  })
  sources <- sequential_sources(reads)
  is_copy <- function(quosure) {
    rlang::quo_is_symbol(quosure) && rlang::as_name(quosure) %in% setdiff(columns, names(quosures))
  }
  last <- quosures[!duplicated(names(quosures), fromLast = TRUE)]
  copies <- lapply(Filter(is_copy, last), rlang::quo_get_expr)
  replace(sources, names(copies), copies)
}

# The sources of columns that are written in turn, each of which `reads` some names. A name may mean
# the original column, or what has been written to it.
sequential_sources <- function(reads) {
  sources <- list()
  for (position in seq_along(reads)) {
    read <- reads[[position]]
    sources[[names(reads)[position]]] <- unique(c(read, unlist(sources[read], use.names = FALSE)))
  }
  sources
}
