# What a native engine has to reproduce before it is trusted.

# The library's predictions for the untouched rows, and for pairs that change each group of a task.
expected_predictions <- function(view, scoring, job, task, import) {
  data <- comparable_table(view$data)
  pairs <- from_core(core_changing_pairs(
    job,
    c(core_columns(data), group_members(data, task$members, ncol(view$data))),
    128,
    core_control(1)
  ))
  on_pairs <- function(predict) suppressWarnings(predict_pairs(view, task$members, pairs, predict))
  permuted <- on_pairs(function(view) {
    encode_prediction(predict_view(scoring$predictor, view), scoring$target)
  })
  if (!all(is.finite(permuted))) {
    native_decline("some permuted rows have no prediction")
  }
  precision <- scoring$target$precision
  # An additive model's untouched scores are the library's own, so only the pairs test it.
  hides_errors <- scoring$target$meaning == "class" && import$description$kind == "additive"
  untouched <- import_reference(scoring$baseline, precision, permuted)
  list(
    groups = rep(seq_along(pairs$segments), segment_sizes(pairs)),
    rows = pairs$rows,
    donors = unlist(lapply(pairs$segments, `[[`, "donors")),
    untouched = untouched,
    permuted = list(values = permuted, tolerances = untouched$tolerances),
    scores = if (hides_errors) import_reference(on_pairs(import$scores), precision)
  )
}

# The columns of `data` as numbers that are equal where its values are.
comparable_table <- function(data) {
  comparable <- function(values) {
    is_plain <- is.null(dim(values)) && typeof(values) %in% c("double", "integer", "logical")
    if (is_plain) values else vctrs::vec_group_id(values)
  }
  new_table(
    if (is.data.frame(data)) lapply(frame_columns(data), comparable) else data,
    seq_len(ncol(data))
  )
}

# `predict(view)` on a batch of `pairs`, in parts that fit the memory budget.
predict_pairs <- function(view, members, pairs, predict) {
  build <- batch_builder(view$data, members)
  positions <- segment_positions(pairs)
  ends <- cumsum(lengths(positions))
  runs <- vctrs::vec_group_loc((ends - 1) %/% batch_size(view$data))$loc
  vctrs::list_unchop(lapply(runs, function(segments) {
    # Categories are drawn as the codes that the model reads, so no pool decodes them.
    batch <- list(
      rows = pairs$rows[unlist(positions[segments])],
      segments = pairs$segments[segments]
    )
    build(batch, function(built) predict(refill_view(view, built, batch$rows)))
  }))
}
