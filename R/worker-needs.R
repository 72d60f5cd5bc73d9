# Finds what the user's code needs in order to run in another process.

# The user's functions and formulas in `parts`, the `models` whose methods will be called, and the
# `adapter` of the one that predicts, if there is one.
user_code <- function(parts, models, adapter = NULL) {
  list(parts = parts, models = models, packages = adapter$packages, attached = adapter$attached)
}

# The `globals` that `code` names, the S3 `methods` that no package registers, and the `packages` to
# load and to have `attached`.
code_needs <- function(code) {
  models <- lapply(code$models, function(model) unwrap_options(model)$estimator)
  methods <- do.call(c, lapply(c("predict", "pfi_adapter"), named_methods, models))
  homes <- lapply(methods, function(method) topenv(environment(method), NULL))
  is_own <- !vapply(homes, isNamespace, logical(1))
  formulas <- lapply(Filter(is.object, models), function(model) try_quietly(stats::formula(model)))
  parts <- lapply(c(code$parts, methods[is_own]), function(part) unwrap_options(part)$estimator)
  found <- do.call(c, lapply(unname(c(parts, formulas)), globals_of))
  from <- vapply(found, function(one) environmentName(one$home), "")
  attached <- intersect(.packages(), sub("^package:", "", from))
  is_global <- from == "R_GlobalEnv" & !duplicated(paste(from, names(found)))
  list(
    globals = lapply(found[is_global], `[[`, "value"),
    methods = methods[is_own],
    attached = c(attached, code$attached),
    packages = c(code$packages, attached, vapply(homes[!is_own], getNamespaceName, ""))
  )
}

# The methods of `generic` for the classes of `models`, by their full names.
named_methods <- function(generic, models) {
  do.call(
    c,
    lapply(unname(models), function(model) {
      methods <- stats::setNames(
        class_methods(generic, model),
        paste0(generic, ".", .class2(model))
      )
      Filter(Negate(is.null), methods)
    })
  )
}

# The `value` and `home` of each name that the user's `part` looks up, and that those do in turn.
globals_of <- function(part) {
  found <- list()
  unread <- list(part)
  read <- list()
  while (length(unread) > 0) {
    code <- unread[[1]]
    unread <- unread[-1]
    if (is.list(code) && !is.object(code)) {
      unread <- c(unread, Filter(function(item) is.function(item) || is.list(item), unname(code)))
    } else if (is_user_code(code) && !any(vapply(read, identical, logical(1), code))) {
      read <- c(read, code)
      globals <- globals::globalsOf(code, environment(code), mustExist = FALSE, recursive = FALSE)
      homes <- attr(globals, "where")
      own <- Map(function(value, home) list(value = value, home = home), unclass(globals), homes)
      found <- c(found, own[!vapply(homes, is.null, logical(1))])
      unread <- c(unread, unname(unclass(globals)[seq_along(globals)]))
    }
  }
  found
}

is_user_code <- function(code) {
  (rlang::is_closure(code) || inherits(code, "formula")) &&
    is.environment(environment(code)) &&
    !isNamespace(topenv(environment(code), NULL))
}
