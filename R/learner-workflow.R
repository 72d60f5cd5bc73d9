# Untrained workflows, which name their own outcome and predictors.

workflow_outcome <- function(workflow, X) {
  preprocessor <- workflows::extract_preprocessor(workflow)
  if (inherits(preprocessor, "formula")) {
    return(preprocessor)
  }
  if (inherits(preprocessor, "recipe")) {
    return(preprocessor$var_info$variable[preprocessor$var_info$role %in% "outcome"])
  }
  if (is.name(rlang::quo_get_expr(preprocessor$outcomes))) {
    return(rlang::as_name(preprocessor$outcomes))
  }
  columns <- rlang::set_names(column_names(X))
  try_quietly(names(tidyselect::eval_select(preprocessor$outcomes, as.list(columns))))
}

train_workflow <- function(workflow, training) {
  data <- plain_frame(training$X)
  outcome <- all.vars(adapter_outcome(workflow_outcome(workflow, data))$expression)
  if (length(outcome) == 1 && !outcome %in% names(data)) {
    data[[outcome]] <- training$y
  }
  generics::fit(workflow, data)
}

workflow_without <- function(learner, names) {
  preprocessor <- workflows::extract_preprocessor(learner)
  if (inherits(preprocessor, "recipe")) {
    info <- preprocessor$var_info
    predictors <- info$variable[info$role %in% "predictor"]
    if (any(predictors %in% names) && !all(predictors %in% names)) {
      recipe <- recipes::update_role(
        preprocessor,
        !!!rlang::syms(intersect(predictors, names)),
        new_role = "left out",
        old_role = "predictor"
      )
      return(workflows::update_recipe(learner, recipe))
    }
  }
  if (inherits(preprocessor, "formula")) {
    labels <- attr(stats::terms(preprocessor, allowDotAsName = TRUE), "term.labels")
    terms <- lapply(labels, str2lang)
    uses <- vapply(terms, function(term) any(all.vars(term) %in% names), logical(1))
    for (term in if (!all(uses)) c(terms[uses], if ("." %in% labels) rlang::syms(names))) {
      preprocessor[[3]] <- call("-", preprocessor[[3]], term)
    }
    return(workflows::update_formula(learner, preprocessor))
  }
  learner
}
