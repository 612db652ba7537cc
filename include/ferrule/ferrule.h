/* Ferrule: lazy, fused arrays on CUDA, OpenCL and the CPU. types.h states the common rules. */
#ifndef FERRULE_FERRULE_H
#define FERRULE_FERRULE_H

#include <ferrule/adopt.h>
#include <ferrule/array.h>
#include <ferrule/buffer.h>
#include <ferrule/cache.h>
#include <ferrule/contraction.h>
#include <ferrule/creation.h>
#include <ferrule/data_dependent.h>
#include <ferrule/device.h>
#include <ferrule/distributed.h>
#include <ferrule/dlpack.h>
#include <ferrule/dtype.h>
#include <ferrule/elementwise.h>
#include <ferrule/event.h>
#include <ferrule/fft.h>
#include <ferrule/function.h>
#include <ferrule/indexing.h>
#include <ferrule/io.h>
#include <ferrule/kernel.h>
#include <ferrule/linalg.h>
#include <ferrule/manipulation.h>
#include <ferrule/nn.h>
#include <ferrule/port.h>
#include <ferrule/random.h>
#include <ferrule/reduction.h>
#include <ferrule/scope.h>
#include <ferrule/sorting.h>
#include <ferrule/stream.h>
#include <ferrule/transform.h>
#include <ferrule/types.h>

#endif
