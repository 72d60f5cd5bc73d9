#' @export
pfi_adapter.lgb.Booster <- function(estimator, ...) {
  check_no_dots(...)
  loadNamespace("lightgbm")
  header <- strsplit(estimator$save_model_to_string(num_iteration = 1L), "\n", fixed = TRUE)[[1]]
  words <- function(key) {
    line <- header[match(TRUE, startsWith(header, key))]
    strsplit(substring(line, nchar(key) + 1), " ", fixed = TRUE)[[1]]
  }
  objective <- words("objective=")[1]
  count <- if (objective %in% "binary") 2 else as.integer(words("num_class="))
  labels <- estimator$data_processor$factor_levels
  outcome <- if (count > 1) {
    labelled_classes(labels, count)
  }
  response <- predicts(type = "response")
  names <- words("feature_names=")
  adapter_from(
    if (count > 1) probability_methods(response, outcome$classes) else list(predict = response),
    outcome,
    decision_function = predicts(type = "raw"),
    packages = "lightgbm",
    matrix_fields(names, made_up = paste0("Column_", seq_along(names) - 1)),
    native = function(estimator, view, method) {
      native_model(
        view_columns(view),
        list(library = "lightgbm", text = estimator$save_model_to_string()),
        classes = outcome$classes
      )
    }
  )
}
