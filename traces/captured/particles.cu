// One step of a particle system, stored as an array of structures and as a structure of arrays.
#include <initializer_list>

constexpr int kParticles = 1 << 20;
constexpr int kThreads = 256;

struct Particle {
  float x, y, z, mass;
  float vx, vy, vz, charge;
};

__global__ void move_structures(Particle* particles, float dt) {
  Particle& particle = particles[blockIdx.x * blockDim.x + threadIdx.x];
  particle.x += particle.vx * dt;
}

__global__ void move_arrays(float* x, const float* __restrict__ vx, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] += vx[i] * dt;
}

int main() {
  Particle* particles;
  cudaMalloc(&particles, kParticles * sizeof(Particle));
  cudaMemset(particles, 0, kParticles * sizeof(Particle));
  float *x, *vx;
  for (float** array : {&x, &vx}) {
    cudaMalloc(array, kParticles * sizeof(float));
    cudaMemset(*array, 0, kParticles * sizeof(float));
  }
  move_structures<<<kParticles / kThreads, kThreads>>>(particles, 0.1F);
  move_arrays<<<kParticles / kThreads, kThreads>>>(x, vx, 0.1F);
  return cudaDeviceSynchronize();
}
