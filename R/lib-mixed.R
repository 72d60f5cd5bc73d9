# What mixed models share. A bar is a random term, `slopes | group`.

# The bars in a formula.
find_bars <- function(expression) {
  if (rlang::is_call(expression, c("|", "||"))) {
    list(expression)
  } else if (is.call(expression) && !rlang::is_call(expression, "I")) {
    unlist(lapply(as.list(expression)[-1], find_bars))
  }
}

# The bars that predictions use, given the library's `re.form`.
bars_in_use <- function(formula, re_form) {
  find_bars(if (is.null(re_form)) formula else re_form)
}

# The model `frame` holds all variables, `fixed` the terms of each part's fixed effects, and `bars`
# those in use. `...` goes to `new_pfi_adapter()`.
mixed_adapter <- function(frame, fixed, bars, is_binomial, response, ...) {
  family <- list(family = if (is_binomial) "binomial" else "other")
  binary <- binomial_outcome(list(family = family, model = frame))
  terms <- attr(frame, "terms")
  new_pfi_adapter(
    predict = response,
    predict_proba = if (!is.null(binary$classes)) response,
    ...,
    meaning = if (is.null(binary$classes)) "mean" else "probability",
    classes = binary$classes,
    coded = isTRUE(binary$coded),
    inputs = mixed_inputs(frame, fixed, bars),
    outcome = adapter_outcome(terms, read = binary$read),
    trained_on = training_check(function(estimator, X, y) {
      numbers <- function(y) outcome_numbers(y, binary$classes)
      recorded <- (binary$read %||% function(y, weights) list(y = y))(frame[[1]], NULL)$y
      holds_frame(frame, numbers(recorded), X, numbers(y))
    }),
    independent = has_bare_variables(stats::delete.response(terms))
  )
}

# A column that only names the groups is not scored, and may name new ones.
mixed_inputs <- function(frame, fixed, bars) {
  terms <- attr(frame, "terms")
  all <- adapter_formula(terms, stats::.getXlevels(terms, frame), frame)
  fixed <- lapply(fixed, adapter_formula)
  in_fixed <- function(role) unlist(lapply(fixed, `[[`, role))
  features <- intersect(all$features, c(in_fixed("features"), names_in(lapply(bars, `[[`, 2))))
  prototypes <- all$prototypes
  groups <- setdiff(names(Filter(is.factor, prototypes)), features)
  prototypes[groups] <- lapply(prototypes[groups], structure, new_levels = TRUE)
  adapter_inputs(
    features,
    intersect(all$required, c(in_fixed("required"), names_in(bars))),
    prototypes,
    constants = all$constants
  )
}

# `fixed` holds the `terms`, `contrasts` and `coefficients` of the fixed effects. `random` has a
# table for each grouping factor, with a row for each level and a column for each slope.
mixed_native <- function(X, training, fixed, bars, random, link, ...) {
  collector <- term_collector()
  collect_design(
    collector,
    mixed_frame(fixed$terms, X, training),
    fixed$contrasts,
    fixed$coefficients
  )
  slopes <- do.call(
    c,
    lapply(bars, function(bar) {
      formula <- stats::as.formula(call("~", bar[[2]]), environment(fixed$terms))
      design_variables(mixed_frame(stats::terms(formula), X, training), intercept = FALSE)
    })
  )
  for (name in if (length(bars) > 0) names(random)) {
    group <- if (name %in% names(X)) as.name(name) else str2lang(name)
    effects <- random[[name]]
    if (
      !all(names(effects) %in% c("(Intercept)", names(slopes))) ||
        !all(all.vars(group) %in% names(X))
    ) {
      native_decline("its random effects for ", name, " are not slopes of its columns")
    }
    rows <- match(group_labels(group, X, environment(fixed$terms)), rownames(effects))
    for (at in seq_along(effects)) {
      # A new subject has no effect of its own.
      values <- replace(effects[[at]][rows], is.na(rows), 0)
      effect <- new_variable(values, call("(", group), paste(name, "effect", at))
      slope <- slopes[intersect(names(effects)[at], names(slopes))]
      # Its key could be that of a fixed effect's variable with another coding.
      slope <- lapply(slope, function(own) replace(own, "key", paste(own$key, "slope")))
      collector$add(c(list(effect), slope), matrix(1))
    }
  }
  collector$finish(link, ..., elsewhere = term_offsets(attr(training, "terms")))
}

# The variables of `terms` in `X`, with the levels and bases that they have in the `training` frame.
mixed_frame <- function(terms, X, training) {
  all <- attr(training, "terms")
  terms <- stats::delete.response(terms)
  at <- match(term_variables(terms), term_variables(all))
  if (anyNA(at)) {
    native_decline("some of its terms are not plain variables")
  }
  attr(terms, "predvars") <- attr(all, "predvars")[c(1, at + 1)]
  # Plain columns have their levels already, with those of any new subjects.
  levels <- stats::.getXlevels(terms, training)
  variable_frame(terms, X, levels[setdiff(names(levels), names(X))])
}

# Each row's label in a `group`, which may be an interaction.
group_labels <- function(group, X, environment) {
  if (rlang::is_call(group, c(":", "("))) {
    return(do.call(paste, c(lapply(as.list(group)[-1], group_labels, X, environment), sep = ":")))
  }
  as.character(eval(group, X, environment))
}
