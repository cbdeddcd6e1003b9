# Ray's VM launcher, on AWS. From the checkout's root, with boto3 installed:
#
#   ray up cluster/aws.yaml
#   ray dashboard cluster/aws.yaml    # an SSH tunnel to port 8265, for `ray job submit`
#
# The nodes get scibrief's dependencies, and each job brings scibrief through jobs/runtime-env.yaml.
cluster_name: scibrief
max_workers: 16
idle_timeout_minutes: 5
auth_mode: token  # `ray up` copies ~/.ray/auth_token to the nodes

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # no work beside the drivers and Ray itself
    node_config:
      <<: &machine
        # Amazon's Ubuntu with the NVIDIA driver and CUDA.
        ImageId: resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-22.04/latest/ami-id
        # A profile of yours that may use the bucket. The head's must also start and stop instances.
        IamInstanceProfile: {Name: scibrief}
        BlockDeviceMappings:
          - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200, VolumeType: gp3}}
      InstanceType: m7a.xlarge
  cpu:
    min_workers: 0
    max_workers: 8
    resources: {}
    node_config:
      <<: *machine
      InstanceType: c7a.4xlarge
      InstanceMarketOptions: {MarketType: spot}  # a lost node costs a job only its batches under way
  gpu:
    min_workers: 0  # summarize and link use GPUs only if one is up when they start
    max_workers: 8
    resources: {}
    node_config:
      <<: *machine
      InstanceType: g6.2xlarge

file_mounts:
  ~/scibrief/pyproject.toml: pyproject.toml
  ~/scibrief/constraints.txt: constraints.txt

setup_commands:
  - test -d ~/venv || (python3 -m pip install --user uv && python3 -m uv venv --python 3.11 ~/venv)
  - grep -q venv/bin/activate ~/.bashrc || echo 'source ~/venv/bin/activate' >> ~/.bashrc
  - >-
    /usr/bin/python3 -m uv pip install --python ~/venv --constraint ~/scibrief/constraints.txt
    --requirements ~/scibrief/pyproject.toml --extra train boto3
head_setup_commands: []

head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
