# Scores the groups of a `task` through the model's predict function.
run_callback <- function(problem, scoring, plan, task) {
  view <- problem$view
  predictor <- scoring$predictor
  model <- problem$model
  independent <- scoring$independent %||% is_batch_independent(predictor, view, scoring$prediction)
  shared <- list(
    view = view,
    members = task$members,
    pools = sampler_pools(task$samplers),
    model = if (has_daemons()) model_recipe(model) else model,
    output = predictor$output,
    seed = predictor$seed
  )
  code <- user_code(list(model$method), list(model$estimator), model$adapter)
  queue <- task_queue(
    batch_runner,
    shared,
    code,
    new_probe(
      model_probe,
      if (independent) slice_view(view, spread(nrow(view$data), 256)) else view,
      shared$model,
      shared$output,
      shared$seed
    )
  )
  rows <- plan$rows
  outputs <- NCOL(scoring$baseline)
  engine <- list(
    baseline = scoring$baseline,
    # Cutting wide data into parts would cost more than the one copy that it saves.
    batch_rows = if (independent) {
      max(batch_size(view$data, outputs), min(rows, most_batch_rows / outputs))
    },
    value_keys = function(group) value_keys(view$data, task$members[[group]]),
    window = queue$window,
    submit = queue$submit,
    collect = function(handle) encode_prediction(queue$collect(handle), scoring$target)
  )
  samplers <- core_samplers(task$samplers, seq_along)
  job <- new_job(plan, scoring$losses, samplers, task$memory, limits$exact_callback)
  # Starting threads would take longer than scoring a small job.
  is_small <- rows * length(task$members) * min(plan$n_permutations, rows) < 1e5
  outcome <- core_callback_importance(job, engine, core_control(if (is_small) 1 else task$n_jobs))
  from_core(outcome, names(task$members), loss_names(scoring$losses))
}

# `model` is a bound model or, for a daemon, the recipe for one.
runner_predictor <- function(model, output, seed) {
  new_predictor(
    if (is.null(model$adapter)) do.call(bind_model, model, quote = TRUE) else model,
    output,
    seed
  )
}

model_probe <- function(view, ...) {
  predict_view(runner_predictor(...), view)
}

# Returns `function(batch)`, which builds a batch and predicts it.
batch_runner <- function(view, members, pools, model, output, seed) {
  predictor <- runner_predictor(model, output, seed)
  build <- batch_builder(view$data, members)
  rows <- nrow(view$data)
  function(batch) {
    if (rows > most_batch_rows) {
      free_batches()
    }
    build(with_pools(batch, pools), function(built) {
      own <- refill_view(view, built, batch_rows(batch, rows))
      prediction <- predict_view(predictor, own)
      own$data <- NULL
      prediction
    })
  }
}
