/* The C interface and the namespace felsen. What felsen took from other libraries stays hidden. */
{
  global: felsen_*; _ZN6felsen*; _ZNK6felsen*; _ZT?N6felsen*;
  local: *;
};
