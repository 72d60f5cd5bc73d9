# What a trained recipe takes, and what it does to the outcome.

recipe_columns <- function(recipe, role) {
  unique(recipe$var_info$variable[recipe$var_info$role %in% role])
}

# `X` with missing values for the recipe's columns that it lacks. Otherwise a step would fail, or
# take a variable of that name from the workspace.
with_recipe_columns <- function(recipe, X) {
  data <- plain_frame(X)
  absent <- setdiff(names(recipe$ptype), names(data))
  data[absent] <- lapply(recipe$ptype[absent], vctrs::vec_init, nrow(data))
  data
}

# The `count` outcomes in `y`, as a list.
outcome_list <- function(y, count) {
  if (count == 1) list(y) else columns_at(y, seq_len(count))
}

# A model predicts its outcome as the recipe left it, so that is what it is scored against. Returns
# a `transform` and a `label` for `adapter_outcome()`; NULL if no step can have changed it.
# `bakes_outcome` says that the library also has the outcome when it predicts.
recipe_transform <- function(recipe, bakes_outcome = FALSE) {
  steps <- Filter(function(step) !inherits(step, c(row_steps, "check")), recipe$steps)
  # Steps do not say in any one way which columns they change. But only those that are skipped, or
  # that select as they run, can change an outcome that prediction lacks.
  may_change <- function(step) bakes_outcome || step$skip || inherits(step, "step_mutate")
  if (!any(vapply(steps, may_change, logical(1)))) {
    return(NULL)
  }
  raw <- recipe_columns(recipe, "outcome")
  transform <- function(y, X) {
    data <- with_recipe_columns(recipe, X)
    data[raw] <- Map(
      conform,
      outcome_list(y, length(raw)),
      recipe$ptype[raw] %||% list(NULL),
      raw,
      TRUE
    )
    recipe$steps <- lapply(steps, replace, "skip", FALSE)
    outcomes <- recipes::bake(recipe, data, recipes::all_outcomes())
    if (nrow(outcomes) != nrow(data)) {
      stop("A step of the recipe changes the number of rows.", call. = FALSE)
    }
    if (ncol(outcomes) == 1) outcomes[[1]] else outcomes
  }
  named <- Find(function(step) any(raw %in% c(step$columns, names(step$inputs))), steps)
  list(transform = transform, label = paste0(class(named %||% recipe)[1], "(", toString(raw), ")"))
}

# The `prototypes` of a recipe's columns, with the levels that it learnt for those of text.
recipe_prototypes <- function(recipe, prototypes = as.list(recipe$ptype)) {
  learnt <- recipe$orig_lvls[names(recipe$orig_lvls) %in% recipe_columns(recipe, "predictor")]
  with_text_levels(prototypes, lapply(learnt, `[[`, "values"))
}
