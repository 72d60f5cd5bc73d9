# The import of a wrapped `model` on `X`, with its `view`.
import_of <- function(model, X, method = "predict") {
  model <- bind_model(model)
  view <- suppressMessages(align_view(model, X))
  c(import_native(model, view, method), list(view = view))
}

model_columns <- function(columns) {
  table <- if (is.list(columns$table)) lapply(columns$table, unclass) else list(columns$table)
  unname(as.matrix(do.call(cbind, table)))[, columns$positions, drop = FALSE]
}

# Checks by brute force that a feature moves no model column that it does not own, and that the
# features which share columns are the `mixed` sets. `direct` are those with only direct columns.
expect_owners <- function(model, X, mixed = character(), direct = NULL, method = "predict") {
  import <- import_of(model, X, method)
  view <- import$view
  owners <- lapply(import$columns$owners, function(owners) sort(names(view$data)[owners]))
  untouched <- model_columns(import$columns)
  donors <- some_permutations(nrow(X), 1)[, 1]
  for (position in seq_along(view$data)) {
    shuffled <- refill_view(view, shuffle_columns(view$data, position, donors), seq_len(nrow(X)))
    others <- !vapply(owners, is.element, TRUE, el = names(view$data)[position])
    rebuilt <- model_columns(suppressWarnings(import$columns_for(shuffled)))
    expect_equal(rebuilt[, others], untouched[, others], tolerance = 1e-12)
  }
  expect_setequal(vapply(owners[lengths(owners) > 1], paste, "", collapse = " "), mixed)
  if (!is.null(direct)) {
    expect_setequal(setdiff(unlist(owners), unlist(owners[!import$columns$direct])), direct)
  }
}
