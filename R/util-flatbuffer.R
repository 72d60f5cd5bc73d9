# Reads the tables of a FlatBuffer. Offsets count bytes from 0, and fields count from 0 in the order
# of their schema.

# The root table of the buffer that starts at `offset` in `bytes`.
flat_root <- function(bytes, offset) {
  flat_table(bytes, flat_follow(bytes, offset))
}

# `fields` holds each field's offset; NA for one that has its default.
flat_table <- function(bytes, offset) {
  layout <- offset - flat_read(bytes, offset, "int")
  places <- flat_read(bytes, layout + 4, "ushort", flat_read(bytes, layout, "ushort") / 2 - 2)
  list(bytes = bytes, fields = offset + replace(places, places == 0, NA))
}

flat_sizes <- c(byte = 1, ushort = 2, int = 4, float = 4, double = 8)

flat_read <- function(bytes, offset, type, count = 1) {
  size <- flat_sizes[[type]]
  if (!isTRUE(offset >= 0 && count >= 0 && offset + size * count <= length(bytes))) {
    stop_pfi("model", "{.arg estimator} is damaged: a part of it lies outside its bytes.")
  }
  what <- if (type %in% c("float", "double")) "double" else "integer"
  part <- bytes[seq.int(offset + 1, length.out = size * count)]
  readBin(part, what, count, size, signed = size > 2, endian = "little")
}

flat_follow <- function(bytes, offset) {
  offset + flat_read(bytes, offset, "int")
}

flat_number <- function(table, field, type, default) {
  offset <- table$fields[field + 1]
  if (is.na(offset)) default else flat_read(table$bytes, offset, type)
}

# A vector whose entries are `width` numbers each. One that is absent is empty.
flat_vector <- function(table, field, type, width = 1) {
  offset <- table$fields[field + 1]
  if (is.na(offset)) {
    return(integer())
  }
  start <- flat_follow(table$bytes, offset)
  flat_read(table$bytes, start + 4, type, width * flat_read(table$bytes, start, "int"))
}

flat_text <- function(table, field) {
  text <- rawToChar(as.raw(flat_vector(table, field, "byte")))
  Encoding(text) <- "UTF-8"
  text
}

flat_child <- function(table, field) {
  flat_root(table$bytes, table$fields[field + 1])
}

flat_children <- function(table, field) {
  lapply(seq_along(flat_vector(table, field, "int")), function(position) {
    flat_root(table$bytes, flat_follow(table$bytes, table$fields[field + 1]) + 4 * position)
  })
}
