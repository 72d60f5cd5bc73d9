# Scores the groups of a `task` through the model's predict function.
run_callback <- function(problem, scoring, plan, task) {
  calls <- batch_calls(problem, scoring, task)
  engine <- list(
    baseline = scoring$baseline,
    caller = core_caller(problem$view, task$members, task$samplers, calls)
  )
  job <- new_job(plan, scoring$losses, NULL, task$memory, limits$exact_callback)
  # Starting threads would take longer than scoring a small job.
  is_small <- plan$rows * length(task$members) * min(plan$n_permutations, plan$rows) < 1e5
  outcome <- core_callback_importance(job, engine, core_control(if (is_small) 1 else task$n_jobs))
  from_core(outcome, names(task$members), loss_names(scoring$losses))
}

# How to get a task's batches predicted: `submit(batch)` gives a handle, and `collect(handle)` the
# encoded predictions. `window` batches may be under way, of up to `size` rows; NULL if each has to
# be one whole copy of the data. Daemons keep the set-up until `frame` exits.
batch_calls <- function(problem, scoring, task, frame = parent.frame()) {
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
    ),
    frame
  )
  outputs <- NCOL(scoring$baseline)
  # Cutting wide data into parts would cost more than the one copy that it saves.
  size <- min(batch_size(view$data, outputs), model$adapter$batch_rows)
  list(
    size = if (independent) max(size, min(nrow(view$data), most_batch_rows / outputs)),
    window = queue$window,
    submit = queue$submit,
    collect = function(handle) encode_prediction(queue$collect(handle), scoring$target)
  )
}

# How the core asks for batches with the groups of `members` perturbed, through such `calls`.
core_caller <- function(view, members, samplers, calls) {
  list(
    samplers = core_samplers(samplers, seq_along),
    batch_rows = calls$size,
    value_keys = function(group) value_keys(view$data, members[[group]]),
    window = calls$window,
    submit = calls$submit,
    collect = calls$collect
  )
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
  run <- view_runner(view, members, pools)
  function(batch) run(batch, function(own) predict_view(predictor, own))
}

# Returns `function(batch, use)`, which calls `use` on the batch as a view.
view_runner <- function(view, members, pools) {
  build <- batch_builder(view$data, members)
  rows <- nrow(view$data)
  function(batch, use) {
    if (rows > most_batch_rows) {
      free_batches()
    }
    build(with_pools(batch, pools), function(built) {
      own <- refill_view(view, built, batch_rows(batch, rows))
      answer <- use(own)
      own$data <- NULL
      answer
    })
  }
}
