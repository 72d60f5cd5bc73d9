#' Score the columns that a recipe derives
#'
#' A workflow is scored on its raw columns. `derived_columns()` gives what is needed
#' to score the columns that its model sees instead, such as principal components,
#' splines or dummies. Nothing is refitted, and the baseline is the workflow's own.
#'
#' Columns that come from one raw column move apart when they are shuffled singly,
#' which makes rows that cannot exist. [one_hot_groups()] keeps dummies together.
#'
#' @param workflow A fitted workflow, with a recipe or a formula.
#' @param X A data frame of raw rows, with the outcome.
#' @return A list of the first three arguments of [pfi_importance()]:
#'   * `estimator`: the workflow without its preprocessing. It keeps any postprocessor.
#'   * `X`: a data frame of the derived predictors, row for row. So `weights`
#'     or `clusters` can be given as vectors from the raw rows.
#'   * `y`: the outcome, on the scale that the model predicts.
#' @examplesIf rlang::is_installed(c("parsnip", "recipes", "workflows"))
#' recipe <- recipes::recipe(mpg ~ ., mtcars) |>
#'   recipes::step_normalize(recipes::all_predictors()) |>
#'   recipes::step_pca(recipes::all_predictors(), num_comp = 3)
#' fitted <- fit(workflows::workflow(recipe, parsnip::linear_reg()), mtcars)
#'
#' derived <- derived_columns(fitted, mtcars)
#' pfi_importance(derived$estimator, derived$X, derived$y)
#' @export
derived_columns <- function(workflow, X) {
  if (!inherits(workflow, "workflow")) {
    stop_argument("workflow", "a fitted workflow", workflow)
  }
  use_library("workflows")
  if (!workflows::is_trained_workflow(workflow)) {
    stop_pfi("unfitted", "{.arg workflow} must be fitted: call {.fn fit} on it.")
  }
  check_data(X)
  model <- bind_model(workflow)
  declared <- model$adapter$outcome
  absent <- setdiff(all.vars(declared$expression)[1], c(column_names(X), NA))
  if (length(absent) > 0) {
    stop_pfi("outcome", "{.arg X} must hold the workflow's outcome, {.field {absent}}.")
  }
  outcome <- resolve_outcome(NULL, X, declared)
  # No prediction is made, so any offset will do.
  offset <- if (!is.null(model$adapter$offset)) numeric(nrow(X))
  inputs <- model_table(align_view(model, X, outcome$columns, offset), "any")
  mold <- workflows::extract_mold(workflow)
  derived <- with_context(
    hardhat::forge(inputs, mold$blueprint)$predictors,
    "data",
    "The workflow could not preprocess {.arg X}."
  )
  if (nrow(derived) != nrow(X)) {
    stop_pfi(
      "data",
      "The workflow's preprocessing must keep the {nrow(X)} rows of {.arg X}, but leaves
       {nrow(derived)}.",
      i = "Leave out the rows that it drops."
    )
  }
  # A workflow is given a data frame, and its blueprint makes the model's matrix again.
  if (!is.data.frame(derived)) {
    derived <- plain_frame(as.matrix(derived))
  }
  list(
    estimator = without_preprocessing(workflow, derived),
    X = derived,
    y = finish_outcome(outcome$values, NULL, declared["transform"], inputs, FALSE)$y
  )
}

# The `workflow`, with a blueprint that passes columns like those `derived` on as they are.
without_preprocessing <- function(workflow, derived) {
  mold <- workflows::extract_mold(workflow)
  blueprint <- hardhat::default_xy_blueprint(
    allow_novel_levels = mold$blueprint$allow_novel_levels,
    composition = mold$blueprint$composition
  )
  columns <- take_rows(derived, 1)
  outcomes <- utils::head(mold$outcomes, 1)
  workflow$pre$mold$blueprint <- hardhat::mold(columns, outcomes, blueprint = blueprint)$blueprint
  workflow
}
