# What a native engine has to reproduce before it is trusted.

# The library's predictions for the untouched rows, and for pairs that change each group of a task.
expected_predictions <- function(view, scoring, job, task, import, bundles) {
  ahead <- if (identical(scoring$ahead$members, task$members)) scoring$ahead
  pairs <- ahead$pairs %||% changing_pairs(view, task$members, job$samplers)
  # Other categories are drawn as the codes that the model reads, so no pool decodes them.
  pools <- lapply(sampler_pools(task$samplers), lapply, function(pool) if (!has_codes(pool)) pool)
  run <- view_runner(view, task$members, pools)
  on_pairs <- function(predict, batch = pairs) {
    suppressWarnings(predict_pairs(view, batch, run, predict))
  }
  encode <- function(prediction) encode_prediction(prediction, scoring$target)
  permuted <- if (is.null(ahead)) {
    on_pairs(function(view) encode(predict_view(scoring$predictor, view)))
  } else {
    encode(ahead$prediction)
  }
  if (!all(is.finite(permuted))) {
    native_decline("some permuted rows have no prediction")
  }
  precision <- scoring$target$precision
  # A separable model's untouched scores are the library's own, so only the pairs test it.
  hides_errors <- scoring$target$meaning == "class" && import$description$kind != "trees"
  untouched <- import_reference(scoring$baseline, precision, permuted)
  list(
    groups = rep(seq_along(pairs$segments), segment_sizes(pairs)),
    rows = pairs$rows,
    donors = unlist(lapply(pairs$segments, `[[`, "donors")),
    supplied = if (length(bundles$groups) > 0) supplied_pairs(pairs, bundles, import, on_pairs),
    untouched = untouched,
    permuted = list(values = permuted, tolerances = untouched$tolerances),
    scores = if (hides_errors) import_reference(on_pairs(import$scores), precision)
  )
}

# A batch in which each group of `members`, and each of its columns, really changes.
changing_pairs <- function(view, members, samplers = vector("list", length(members))) {
  data <- comparable_table(view$data)
  from_core(core_changing_pairs(
    list(rows = nrow(view$data), samplers = samplers),
    c(core_columns(data), group_members(data, members, ncol(view$data))),
    128,
    core_control(1)
  ))
}

# What `predict_untouched()` gives, with the swaps that will check an import predicted `ahead` in
# the same call: a forest's library spends most of a small call on reading the model. NULL if that
# fails or would not pay.
predict_with_pairs <- function(predictor, view, members) {
  adapter <- predictor$model$adapter
  rows <- seq_len(nrow(view$data))
  if (
    !adapter$independent ||
      is.null(adapter$native) ||
      prod(dim(view$data)) > 2e5 ||
      is_sparse(view$data)
  ) {
    return(NULL)
  }
  pairs <- changing_pairs(view, members)
  both <- view_runner(view, members, NULL)(pairs, function(own) {
    data <- if (is.matrix(own$data)) {
      rbind(view$data, own$data)
    } else {
      vctrs::vec_rbind(view$data, own$data)
    }
    refill_view(view, data, c(rows, pairs$rows))
  })
  prediction <- tryCatch(
    predict_view(predictor, both),
    error = function(e) NA,
    warning = function(w) NA
  )
  if (!anyNA(prediction)) {
    ahead <- list(
      members = members,
      pairs = pairs,
      prediction = vctrs::vec_slice(prediction, -rows)
    )
    list(prediction = vctrs::vec_slice(prediction, rows), independent = TRUE, ahead = ahead)
  }
}

# For each of `pairs`, the columns of its group's bundle.
supplied_pairs <- function(pairs, bundles, import, on_pairs) {
  # Untouched rows go along, to show that their columns do not depend on the other rows.
  untouched <- utils::head(pairs$rows, 32)
  batch <- list(
    rows = c(pairs$rows, untouched),
    segments = c(pairs$segments, list(list(group = 1, donors = untouched)))
  )
  wanted <- unique(unlist(bundles$columns))
  values <- on_pairs(function(view) column_matrix(import$columns_for(view), wanted), batch)
  own <- column_matrix(import$columns, wanted)[untouched, , drop = FALSE]
  if (
    !isTRUE(all.equal(unname(own), unname(values[-seq_along(pairs$rows), , drop = FALSE]), 1e-12))
  ) {
    native_decline("a row's columns depend on the other rows")
  }
  bundle <- rep(bundle_of_groups(bundles, length(pairs$segments)), segment_sizes(pairs))
  places <- lapply(bundles$columns, match, wanted)
  Map(function(pair, places) values[pair, places], seq_along(bundle), places[bundle])
}

# The columns of `data` as numbers that are equal where its values are.
comparable_table <- function(data) {
  comparable <- function(values) {
    if (has_codes(values)) values else vctrs::vec_group_id(values)
  }
  new_table(
    if (is.data.frame(data)) lapply(frame_columns(data), comparable) else data,
    seq_len(ncol(data))
  )
}

# `predict(view)` on a batch of `pairs`, in parts that fit the memory budget.
predict_pairs <- function(view, pairs, run, predict) {
  positions <- segment_positions(pairs)
  ends <- cumsum(lengths(positions))
  runs <- vctrs::vec_group_loc((ends - 1) %/% batch_size(view$data))$loc
  vctrs::list_unchop(lapply(runs, function(segments) {
    rows <- pairs$rows[unlist(positions[segments])]
    run(list(rows = rows, segments = pairs$segments[segments]), predict)
  }))
}
