#' @export
pfi_adapter.regression_forest <- function(estimator, ...) {
  grf_adapter(estimator, NULL, ...)
}

#' @export
pfi_adapter.probability_forest <- function(estimator, ...) {
  grf_adapter(estimator, as.character(estimator$class.names), ...)
}

grf_adapter <- function(estimator, classes, ...) {
  packages <- use_library("grf")
  own <- adapter_predict(...)
  predict <- function(estimator, X) {
    predict_in_parts(function(X) own(estimator, X)$predictions, X, estimator[["_num_trees"]])
  }
  count <- ncol(estimator$X.orig)
  # The check and the engine share one table, which is large.
  delayedAssign("nodes", grf_nodes(estimator))
  is_local_linear <- "linear.correction.variables" %in% ...names()
  new_pfi_adapter(
    predict = if (is.null(classes)) predict,
    predict_proba = if (!is.null(classes)) predict,
    meaning = if (is.null(classes)) "mean",
    classes = classes,
    inputs = adapter_matrix(colnames(estimator$X.orig), count),
    independent = ...length() == 0,
    batch_rows = most_batch_rows,
    packages = packages,
    trained_on = training_check(function(estimator, X, y) {
      holds_rows(row_record(estimator$X.orig, estimator$Y.orig), X, y)
    }),
    validate = function(estimator) native_check(native_trees(nodes), count),
    native = function(estimator, X, method) {
      if (is_local_linear) {
        native_decline("a local linear correction is not a sum of trees")
      }
      native_trees(nodes)
    }
  )
}

# A leaf holds the weighted outcome, or classes, of its honest sample and then their weight. An
# empty leaf holds nothing, so its tree has no say in that row.
grf_nodes <- function(estimator) {
  flat <- function(part) unlist(part, use.names = FALSE)
  sizes <- lengths(estimator[["_split_vars"]])
  sides <- lapply(1:2, function(side) flat(lapply(estimator[["_child_nodes"]], `[[`, side)))
  is_leaf <- sides[[1]] == 0 & sides[[2]] == 0
  held <- estimator[["_pv_values"]]
  width <- estimator[["_pv_num_types"]]
  sums <- matrix(0, sum(sizes), width)
  sums[flat(lapply(held, lengths)) > 0, ] <- matrix(flat(held), ncol = width, byrow = TRUE)
  threshold <- flat(estimator[["_split_values"]])
  # A split without a threshold sends just the missing values left. Here its sides trade places.
  on_missing <- is.na(threshold)
  child <- function(own, other) {
    replace(replace(own, on_missing, other[on_missing]) + 1, is_leaf, NA)
  }
  nodes <- vctrs::data_frame(
    tree = rep.int(seq_along(sizes), sizes),
    left = child(sides[[1]], sides[[2]]),
    right = child(sides[[2]], sides[[1]]),
    column = flat(estimator[["_split_vars"]]) + 1,
    threshold = replace(threshold, on_missing, Inf),
    missing_left = flat(estimator[["_send_missing_left"]]) & !on_missing,
    value = class_columns(sums[, -width]),
    weight = sums[, width]
  )
  # Pruning can make another node the root.
  first <- cumsum(sizes) - sizes + 1
  vctrs::vec_assign(nodes, first, vctrs::vec_slice(nodes, first + flat(estimator[["_root_nodes"]])))
}
