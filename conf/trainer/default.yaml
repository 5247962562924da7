accelerator: auto  # a GPU if there is one
devices: 1
num_nodes: 1
precision: auto  # mixed precision where it is faster; or 32, bf16-mixed, 16-mixed
max_steps: null  # an upper bound on the steps of every stage
workers: 0  # data loader processes; raise it when a backbone is fine-tuned
checkpoint_seconds: 60
accumulate_grad_batches: 1  # batches of batch_size in one optimizer step
strategy: auto  # DDP on several devices
compile: false  # true: torch.compile the loss
cuda_graphs: false  # true: on one GPU, replay the loss of the models that support it
prefetch: false  # true: on CUDA, keep features on the device, and copy batches asynchronously
deterministic: true  # on CUDA; false is faster
log_every_n_steps: null  # by default 50 points for each stage
# Other arguments of Lightning's Trainer take a +: +trainer.profiler=simple
