# Lines a bagged forest up with its training data.

# The `adapter_bag()` of a bound `model`, for the method called `name`.
read_bag <- function(model, name) {
  if (is.null(model$adapter$bag)) {
    stop_argument("forest", "a ranger, randomForest or randomForestSRC forest", model$estimator)
  }
  if (length(model$options) > 0) {
    stop_pfi("argument", "{.fn {name}} scores single trees, so it takes no {.fn model_options}.")
  }
  model$adapter$bag(model$estimator)
}

# The evaluation problem of an out-of-bag method, which needs no prediction:
# * `bag`, `import`: what the forest recorded, and its trees in the `view`.
# * `sample`, `groups`, `members`, `assumptions`: as in `new_problem()`.
# * `clusters`: for all rows of `X`.
# * `target`: for the mean of the trees.
new_bagged_problem <- function(object, request) {
  model <- bind_model(object$estimator, recorded = object$recorded)
  bag <- read_bag(model, object$name)
  assumed <- with_assumptions(align_request(model, request))
  aligned <- assumed$value
  groups <- locate_groups(object$features_groups, request$X, aligned$view, aligned$outcome)
  usable <- has_values(aligned$y)
  if (sum(usable) != bag$rows) {
    # The forest may have been grown under na.omit.
    usable <- usable & complete_rows(aligned$view$data, aligned$view$inputs)
  }
  if (sum(usable) != bag$rows) {
    stop_pfi(
      "training_data",
      "{.arg X} must be the forest's training data, which had {bag$rows} rows, not
       {nrow(request$X)}."
    )
  }
  sample <- new_sample(which(usable), length(usable), clusters = aligned$clusters)
  inform_left_out(sample, aligned)
  view <- slice_view(aligned$view, sample$positions)
  list(
    bag = bag,
    import = from_bagged(import_native(model, view, "predict"), identity),
    view = view,
    assumptions = assumed$assumptions,
    sample = sample,
    clusters = aligned$clusters,
    groups = groups$positions,
    members = groups$members,
    target = bagged_target(vctrs::vec_slice(aligned$y, sample$positions), model$adapter)
  )
}

bagged_target <- function(y, adapter = NULL) {
  if (inherits(y, "Surv") || identical(adapter$meaning, "risk")) {
    if (inherits(y, "Surv") && attr(y, "type") != "right") {
      stop_argument("y", "the forest's own outcome, which is right-censored", y)
    }
    return(match_target(y, 0, adapter, new_output(adapter, "predict"), FALSE))
  }
  classes <- adapter$classes
  if (is.null(classes)) {
    return(new_target("numbers", "mean", 0, list(as.double(unlabel(y)))))
  }
  truth <- class_codes(as_labels(y, classes), classes)
  if (any(truth == length(classes))) {
    stop_pfi("class", "{.arg y} must hold the forest's classes, {.val {classes}}.")
  }
  shares <- matrix(0, 1, if (length(classes) > 2) length(classes) else 1)
  new_target("classes", "probability", shares, list(truth), list(unlabel(y)), classes = classes)
}

# There is no other engine to fall back on.
from_bagged <- function(outcome, unwrap = from_core) {
  tryCatch(unwrap(outcome), pfi_declined = function(error) {
    stop_pfi("model", "This forest cannot be scored out of bag: {conditionMessage(error)}.")
  })
}

bagged_engine <- function(problem, members) {
  columns <- problem$import$columns
  is_shared <- shares_columns(columns, members, ncol(problem$view$data))
  if (any(is_shared) || any(unlist(members) %in% columns$tangled)) {
    stop_pfi("model", "The forest's terms must each use one column of {.arg X}.")
  }
  bag <- problem$bag
  c(
    core_columns(columns),
    group_members(columns, members, ncol(problem$view$data)),
    list(
      model = core_trees(bag$trees %||% problem$import$description),
      in_bag = core_columns(new_table(bag$counts, seq_len(bag$n_trees)))
    )
  )
}

check_training_data <- function(problem, scores) {
  target <- problem$target
  y <- if (target$task == "survival") target$y[[1]] else target$truth[[1]]
  if (!problem$bag$matches(drop(matrix(scores, NROW(y))), y)) {
    stop_pfi(
      "training_data",
      "{.arg X} and {.arg y} must be the forest's training data, with the rows in the same order.",
      i = "They do not give the out-of-bag predictions and error that the forest recorded."
    )
  }
}
