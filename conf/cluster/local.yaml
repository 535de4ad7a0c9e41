address: null # a private Ray on loopback; or auto, or HOST:PORT, to join a cluster
cpus: null # all that this process, or the cluster, has
shards: auto # actors per run
