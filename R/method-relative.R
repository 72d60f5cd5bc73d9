# CFI with a `conditioning_set`.

check_conditioning_set <- function(set) {
  if (!is.null(set) && !(is.character(set) && !anyNA(set))) {
    stop_argument("conditioning_set", "column names, or NULL", set)
  }
}

# The `data` of a view of the `rows` of `X`, followed by the columns of the set that it lacks, all
# under their names in `X`. Also their `sources` in `X`, and the positions of the `set` in `data`.
relative_table <- function(view, X, rows, set, reserved) {
  check_dense(view)
  names <- column_names(X)
  set <- unique(named_columns(set, names, "conditioning_set"))
  if (any(set %in% reserved)) {
    stop_pfi(
      "column",
      "{.arg conditioning_set} must not hold {.field {names[intersect(set, reserved)]}}: the outcome
       and the arguments for each row are not conditioned on."
    )
  }
  others <- setdiff(set, view$source)
  sources <- c(view$source, others)
  columns <- c(
    columns_at(view$data, seq_along(view$source)),
    lapply(columns_at(X, others), vctrs::vec_slice, rows)
  )
  data <- vctrs::new_data_frame(stats::setNames(columns, names[sources]))
  list(data = data, sources = sources, set = match(set, sources))
}

# Groups inside the set share their columns, and so one fit. Each other has its own, and one with
# nothing to condition on has none.
fit_relative <- function(object, training) {
  located <- training_groups(object, training)
  X <- training$X
  table <- relative_table(
    located$view,
    X,
    seq_len(nrow(X)),
    object$conditioning_set,
    training$reserved
  )
  members <- located$members
  drawn <- which(vapply(
    members,
    function(group) length(group) > 0 && !all(table$set %in% group),
    TRUE
  ))
  inputs <- lapply(unname(members[drawn]), function(group) sort(union(table$set, group)))
  fit <- function(inputs, groups) {
    columns <- lapply(.subset(table$data, inputs), unlabel)
    own <- lapply(members[groups], match, inputs)
    fit_samplers(columns, own, object$sampler_learners, object$n_jobs, training$seed)
  }
  shared <- vctrs::vec_split(drawn, inputs)
  list(relative_samplers = Map(fit, shared$key, shared$val))
}

measure_relative <- function(object, request) {
  problem <- new_problem(object, request)
  table <- relative_table(
    problem$view,
    request$X,
    problem$sample$positions,
    object$conditioning_set,
    problem$reserved
  )
  sources <- lapply(object$relative_samplers, function(samplers) {
    inputs <- match_columns(names(samplers$descriptions), table$data, NULL)
    sampler_source(samplers, table$data, inputs, object$n_jobs, request$seed)
  })
  used <- sort(union(table$set, unlist(problem$members)))
  measure_perturbed(
    object,
    problem,
    request,
    join_sources(sources, problem$members),
    new_adjustment(table$data, used, table$sources[used], table$sources[table$set]),
    conditioning_set = object$conditioning_set
  )
}
