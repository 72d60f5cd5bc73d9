# Scores the groups at positions `chosen` through the model's predict function.
run_callback <- function(problem, job, chosen, n_jobs) {
  data <- problem$data
  columns <- problem$columns[chosen]
  independent <- problem$independent %||%
    is_batch_independent(problem$predictor, data, problem$prediction)
  runner <- batch_runner(data, columns, job$samplers[chosen], problem$predictor)
  engine <- list(
    baseline = problem$baseline,
    batch_rows = if (independent) problem$batch_size,
    value_keys = function(group) value_keys(data, columns[[group]]),
    window = 1,
    submit = runner,
    collect = function(prediction) encode_prediction(prediction, problem$target)
  )
  # The other half is for the batches and what the model makes of them.
  job$memory <- job$memory / 2
  job$samplers <- core_samplers(job$samplers[chosen], seq_along)
  job$exact_limit <- limits$exact_callback
  outcome <- core_callback_importance(job, engine, core_control(n_jobs))
  from_core(outcome, names(columns), loss_names(problem))
}

# Returns `function(batch)`, which builds a batch and predicts it.
batch_runner <- function(data, columns, samplers, predictor) {
  build <- batch_builder(data, columns)
  use <- function(built) predict_all(predictor, built)
  pools <- sampler_pools(samplers)
  function(batch) build(with_pools(batch, pools), use)
}

loss_names <- function(problem) {
  vapply(problem$losses, `[[`, "", "name")
}
