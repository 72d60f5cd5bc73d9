# Finds what the user's code needs in order to run in another process.

# The user's functions and formulas in `parts`, the `models` whose methods will be called, and the
# `adapter` of the one that predicts, if there is one.
user_code <- function(parts, models, adapter = NULL) {
  list(parts = parts, models = models, packages = adapter$packages, attached = adapter$attached)
}

# The `globals` that `code` names, with the S3 methods from the prompt, and the `packages` to
# load and to have `attached`.
code_needs <- function(code) {
  models <- lapply(code$models, function(model) unwrap_options(model)$estimator)
  methods <- unlist(lapply(unname(models), function(model) {
    lapply(c("predict", "pfi_adapter"), class_methods, model)
  }))
  homes <- lapply(methods, function(method) topenv(environment(method), NULL))
  own <- c(prompt_methods("predict", asNamespace("stats")), prompt_methods("pfi_adapter", topenv()))
  formulas <- lapply(Filter(is.object, models), function(model) try_quietly(stats::formula(model)))
  parts <- lapply(c(code$parts, own), function(part) unwrap_options(part)$estimator)
  found <- do.call(c, lapply(unname(c(parts, formulas)), globals_of))
  from <- vapply(found, function(one) environmentName(one$home), "")
  attached <- intersect(.packages(), sub("^package:", "", from))
  is_global <- from == "R_GlobalEnv" & !duplicated(paste(from, names(found)))
  list(
    globals = replace(lapply(found[is_global], `[[`, "value"), names(own), own),
    attached = c(attached, code$attached),
    packages = c(code$packages, attached, vapply(Filter(isNamespace, homes), getNamespaceName, ""))
  )
}

# The methods of `generic`, from the namespace `home`, that were defined or registered at the
# prompt. A learner may return any class, so all of them are sent.
prompt_methods <- function(generic, home) {
  methods <- lapply(list(globalenv(), home[[".__S3MethodsTable__."]]), function(place) {
    names <- ls(place, pattern = paste0("^", generic, "[.]"))
    # A package's methods load lazily.
    mget(names[!rlang::env_binding_are_lazy(place, names)], place)
  })
  methods <- Filter(is_user_code, do.call(c, methods))
  methods[!duplicated(names(methods))]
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
